import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readCount, readDollars, readSeconds, refusalOf } from "./amounts";

const cases = JSON.parse(readFileSync(new URL("../../../tests/amounts.json", import.meta.url), "utf8"));

test.each([
  ["dollars", readDollars],
  ["count", readCount],
  ["seconds", readSeconds],
])("%s are read as typed, or refused", (kind, read) => {
  const readings = Object.keys(cases[kind]).map((text) => [text, read(text)]);
  expect(Object.fromEntries(readings)).toEqual(cases[kind]);
});

test("only a number with no unit takes the field's own", () => {
  expect(["90", "90s"].map((text) => readSeconds(text, 60))).toEqual([5400, 90]);
});

test("a blank field is no mistake, and a doubtful mark is explained", () => {
  const refusals = [" ", "5", "five", "1,000"].map((text) => refusalOf(text, readDollars, "Dollars."));
  expect(refusals).toEqual([null, null, "Dollars.", expect.stringContaining("thousands or decimals")]);
});
