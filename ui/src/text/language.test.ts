import { expect, test } from "vitest";
import { speak, t, worded } from "./language";

test("a table of words follows the language, and one that was read earlier stays as it was", async () => {
  const table = worded(() => ({ save: t("Save") }));
  const english = table();
  await speak("ja");
  expect([english, table()]).toEqual([{ save: "Save" }, { save: "保存" }]);
  await speak("en");
  expect(table()).toBe(english);
});
