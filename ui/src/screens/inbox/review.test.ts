import { expect, test } from "vitest";
import { clearRequest, commitChoices, readReview, setMessage, setNote } from "./review";

test("sending a note back keeps the commit message that was typed", () => {
  setMessage("sent", "fix: round the total");
  setNote("sent", "Round down");
  clearRequest("sent");
  expect(readReview("sent")).toEqual({ note: "", comments: [], message: "fix: round the total" });
});

test("a field that was emptied stays empty, and commits with the proposed message", () => {
  setMessage("emptied", "");
  expect(readReview("emptied").message).toBe("");
  expect(commitChoices("emptied")).toEqual({ message: null, skip_hooks: false });
});
