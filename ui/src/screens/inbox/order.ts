// The order in which the person meets the Inbox's items.

import { isOpenDecision } from "../../api/lists";
import type { Grouping, InboxPage, Item, ItemId } from "../../api/protocol";
import { t } from "../../text/language";

/** Pages are read by offset, so an item that arrives between two reads makes another appear in both. */
export function mergePages(pages: InboxPage[]): Item[] {
  return [...new Map(pages.flatMap((page) => page.items).map((item) => [item.id, item])).values()];
}

/** The open decision below the current item, else the first one. */
export function nextDecision(
  items: Item[],
  current: ItemId | undefined,
  decided: Set<ItemId>,
): Item | undefined {
  const waits = (item: Item) => isOpenDecision(item) && !decided.has(item.id);
  return items.slice(items.findIndex(({ id }) => id === current) + 1).find(waits) ?? items.find(waits);
}

export function headingOf(item: Item, group: Grouping | null): string {
  if (group === "origin")
    return item.run ? t("Run {run}", { run: item.run }) : t("Job {id}", { id: item.workload ?? "" });
  if (group === "thread") return item.thread ? t("Thread {thread}", { thread: item.thread }) : t("No thread");
  return isOpenDecision(item) ? t("Needs you") : t("Updates");
}
