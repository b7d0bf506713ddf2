import { afterEach, expect, test, vi } from "vitest";

/** The page as it is after a reload. */
async function reload() {
  vi.resetModules();
  return { ...(await import("./drafts")), ...(await import("./discarded")) };
}

afterEach(() => {
  vi.restoreAllMocks();
  for (const name of Object.keys(localStorage)) localStorage.removeItem(name);
});

test("a draft outlasts a reload until it is over", async () => {
  (await reload()).writeDraft("wish", { text: "Bake" });
  const page = await reload();
  expect(page.readDraft("wish")).toEqual({ text: "Bake" });
  page.writeDraft("wish");
  expect([(await reload()).readDraft("wish"), Object.keys(localStorage)]).toEqual([undefined, []]);
});

test("restoring a discarded draft after a reload discards what was typed in its place", async () => {
  const before = await reload();
  before.writeDraft("wish", { goal: "Bake", lines: ["rye", "spelt"] });
  before.discard("wish");
  before.writeDraft("wish", { goal: "Sweep" });

  const page = await reload();
  const discarded = () => page.readDraft<Parameters<typeof page.restore>[0][]>("discarded") ?? [];
  expect(discarded().map(({ text }) => text)).toEqual(["Bake\nrye\nspelt"]);
  page.restore(discarded()[0]);
  expect(page.readDraft("wish")).toEqual({ goal: "Bake", lines: ["rye", "spelt"] });
  expect(discarded().map(({ text }) => text)).toEqual(["Sweep"]);
});

test("a draft that does not fit lasts while the page does, and leaves no older version behind", async () => {
  const page = await reload();
  page.writeDraft("plan", "short");
  vi.spyOn(Object.getPrototypeOf(localStorage), "setItem").mockImplementation(() => {
    throw new Error("full");
  });
  page.writeDraft("plan", "long");
  expect([page.readDraft("plan"), (await reload()).readDraft("plan")]).toEqual(["long", undefined]);
});

test("drafts that an earlier version stored are taken over, and a damaged one stops nothing", async () => {
  const [review, source] = [
    { note: "Use oak", comments: [] },
    { base: "a", text: "b" },
  ];
  localStorage.setItem("drafts", JSON.stringify({ state: { '["p1","r1","1"]': review }, version: 0 }));
  localStorage.setItem("plan-drafts", JSON.stringify({ state: { "/shop\nPlans.md": source }, version: 0 }));
  localStorage.setItem("draft broken", "{");
  await reload();
  const page = await reload();
  const { draftKey } = await import("../screens/inbox/review");
  expect(page.readDraft(draftKey({ project: "p1", run: "r1", task: "1" }))).toEqual(review);
  expect(page.readDraft("plan /shop\nPlans.md\nsource")).toEqual(source);
  expect(localStorage.getItem("drafts")).toBeNull();
});
