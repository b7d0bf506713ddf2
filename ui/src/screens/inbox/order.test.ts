import { expect, test } from "vitest";
import type { InboxPage, Item, ItemKind } from "../../api/protocol";
import { mergePages, nextDecision } from "./order";

const item = (id: string, kind: ItemKind = "proposal") => ({ id, kind, open: true }) as Item;
const items = [item("a"), item("b"), item("c"), item("note", "notice")];

test("deciding moves down the list, and from the last decision back to the first", () => {
  expect(nextDecision(items, "b", new Set(["b"]))?.id).toBe("c");
  expect(nextDecision(items, "c", new Set(["c"]))?.id).toBe("a");
});

test("what was approved together is passed over, and a notice is no decision", () => {
  expect(nextDecision(items, "c", new Set(["a", "b", "c"]))).toBeUndefined();
});

test("an item that two pages hold is listed once", () => {
  const pages = [{ items: items.slice(0, 2) }, { items: items.slice(1) }] as InboxPage[];
  expect(mergePages(pages)).toEqual(items);
});
