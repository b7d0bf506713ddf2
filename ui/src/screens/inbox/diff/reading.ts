// The pages of a patch that have been read. Those asked for together arrive together, as one new layout.

import { useRef, useState } from "react";
import { cache, read } from "../../../api/cache";
import type { FileDiff, ItemId, Refusal } from "../../../api/protocol";

const USUAL_CONTEXT = 3;
const WIDENING = 6;
const MOST_CONTEXT = 250_000;

export interface Part {
  path: string;
  since: boolean;
  page: number;
}

/** What is known of one file. It is replaced when a page of it arrives, and at no other time. */
export type Reading = ReadonlyMap<number, FileDiff | Refusal>;

export const readingKey = (path: string, since: boolean) => (since ? `\0${path}` : path);

export function useReadings(item: ItemId) {
  const [readings, setReadings] = useState<ReadonlyMap<string, Reading>>(new Map());
  const asked = useRef(new Set<string>());

  const contexts = useRef(new Map<string, number>());
  const contextOf = ({ path, since }: Part) => contexts.current.get(readingKey(path, since)) ?? null;
  const name = (part: Part) => `${part.page} ${contextOf(part)} ${readingKey(part.path, part.since)}`;
  const fetchPart = (part: Part) => {
    const { path, since, page } = part;
    return cache
      .fetchQuery(read("proposal/diff", { item, path, since_viewed: since, page, context: contextOf(part) }))
      .catch((error: Refusal) => error);
  };

  const load = async (wanted: Part[]) => {
    const names = wanted.map(name);
    const replies = await Promise.all(wanted.map(fetchPart));
    setReadings((known) => {
      const next = new Map(known);
      for (const [at, part] of wanted.entries()) {
        // More context was asked for meanwhile, which moves every page.
        if (name(part) !== names[at]) continue;
        const { path, since, page } = part;
        const key = readingKey(path, since);
        next.set(key, new Map(next.get(key)).set(page, replies[at] as FileDiff | Refusal));
      }
      return next;
    });
  };
  /** Reads those that have not been asked for. */
  const want = async (parts: Part[]) => {
    const fresh = parts.filter((part) => !asked.current.has(name(part)));
    for (const part of fresh) asked.current.add(name(part));
    if (fresh.length > 0) await load(fresh);
  };
  /** Reads a file again with more unchanged lines around each change, as far as the page that has `line`. */
  const widen = async (path: string, since: boolean, line: number) => {
    const first = { path, since, page: 0 };
    const key = readingKey(path, since);
    contexts.current.set(key, Math.min((contextOf(first) ?? USUAL_CONTEXT) * WIDENING, MOST_CONTEXT));
    const opening = await fetchPart(first);
    const page =
      "code" in opening
        ? 0
        : Math.max(
            0,
            opening.pages.findIndex(({ last_new }) => line <= last_new),
          );
    const reading = new Map([[0, opening]]).set(page, await fetchPart({ ...first, page }));
    setReadings((known) => new Map(known).set(key, reading));
  };
  return { readings, want, widen, retry: (part: Part) => load([part]) };
}
