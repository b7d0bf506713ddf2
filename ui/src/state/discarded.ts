// The way back from discarding a draft. The latest that were discarded are kept, for as long as any draft is.

import { create } from "zustand";
import { readDraft, useStored, writeDraft } from "./drafts";

const KEY = "discarded";
const KEPT = 20;

export interface Discarded {
  at: number;
  /** What the person had typed, to be read. */
  text: string;
  key: string;
  draft: unknown;
}

/** The one that the foot of the window offers back. */
export const useJustDiscarded = create<{ discarded?: Discarded }>(() => ({}));

/** Newest first. */
export const useDiscarded = () => useStored<Discarded[]>(KEY) ?? [];

/** All the words in a draft, or its `text` alone if it has one. */
export function wordsIn(draft: unknown): string {
  if (typeof draft !== "object" || draft === null) return String(draft ?? "");
  return "text" in draft ? String(draft.text) : Object.values(draft).map(wordsIn).filter(Boolean).join("\n");
}

/** Ends a draft that was neither saved nor sent. */
export function discard(key: string, text = wordsIn(readDraft(key))) {
  const draft = readDraft(key);
  if (draft === undefined) return;
  const discarded = { at: Date.now(), text, key, draft };
  writeDraft(key);
  writeDraft(KEY, [discarded, ...(readDraft<Discarded[]>(KEY) ?? [])].slice(0, KEPT));
  useJustDiscarded.setState({ discarded });
}

/** Whatever has been typed in its place since is discarded in turn. */
export function restore(discarded: Discarded) {
  writeDraft(
    KEY,
    readDraft<Discarded[]>(KEY)?.filter((other) => other !== discarded),
  );
  useJustDiscarded.setState({}, true);
  discard(discarded.key);
  writeDraft(discarded.key, discarded.draft);
}
