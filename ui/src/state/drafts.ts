// Whatever the person has typed or ticked and not yet saved or sent. Every draft has the same lifetime: it
// outlasts its screen, a reload and the window, until it is saved, sent or discarded. No secret belongs here.

import { create } from "zustand";
import { useShallow } from "zustand/shallow";
import type { Item, ProjectId } from "../api/protocol";

const PREFIX = "draft ";

function parsed(name: string) {
  try {
    return JSON.parse(localStorage.getItem(name) ?? "");
  } catch {
    return undefined;
  }
}

const useDrafts = create<Record<string, unknown>>(() => {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  return Object.fromEntries(names.map((name) => [name.slice(PREFIX.length), parsed(name)]));
});

export const readDraft = <T>(key: string) => useDrafts.getState()[key] as T | undefined;

/** Without a value, the draft is over. */
export function writeDraft(key: string, value?: unknown) {
  const { [key]: _, ...others } = useDrafts.getState();
  useDrafts.setState(value === undefined ? others : { ...others, [key]: value }, true);
  localStorage.removeItem(PREFIX + key);
  try {
    if (value !== undefined) localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // The page's storage holds a few megabytes. What does not fit lasts while the page does.
  }
}

/** Follows a draft, or the part of it that `select` picks. */
export function useStored<T, Part = T | undefined>(key: string, select = (draft?: T) => draft as Part): Part {
  return useDrafts((all) => select(all[key] as T | undefined));
}

export const keysUnder = (prefix: string) =>
  Object.keys(useDrafts.getState()).filter((key) => key.startsWith(prefix));

export const useKeysUnder = (prefix: string) => useDrafts(useShallow(() => keysUnder(prefix)));

/** Names an item in a key. Ids alone start again if Nodgate's data is removed. */
export const itemKey = ({ id, created_at }: Item) => `${id} ${created_at}`;

export interface Draft {
  key: string;
  edited: boolean;
}

/** A form's values. Only those that differ from `saved` are kept, so the others go on following it. */
export function useDraft<T extends object>(key: string, saved: T) {
  const edits = useStored<Partial<T>>(key);
  const value: T = { ...saved, ...edits };
  const change = (changes: Partial<T>) => {
    const differing = Object.entries({ ...readDraft<Partial<T>>(key), ...changes }).filter(
      ([name, typed]) => JSON.stringify(typed) !== JSON.stringify(saved[name as keyof T]),
    );
    writeDraft(key, differing.length > 0 ? Object.fromEntries(differing) : undefined);
  };
  return {
    key,
    value,
    edited: edits !== undefined,
    change,
    /** The props of the control for one value. */
    field: <Name extends keyof T>(name: Name) => ({
      value: value[name],
      onChange: (typed: T[Name]) => change({ [name]: typed } as unknown as Partial<T>),
    }),
    /** Once it has been saved or sent. */
    clear: () => writeDraft(key),
  };
}

/** What the person is typing in a project's Ask box. */
export const useWish = (project: ProjectId) => useDraft(wishKey(project), { wish: "" });
export const writeWish = (project: ProjectId, wish: string) => writeDraft(wishKey(project), { wish });
const wishKey = (project: ProjectId) => `describe ${project}`;

/** The stores in which earlier versions kept drafts, and the key that each of those drafts has now. */
const EARLIER = {
  drafts: (key: string) => `review ${key}`,
  "plan-drafts": (key: string) => `plan ${key}\nsource`,
};

for (const [store, keyFor] of Object.entries(EARLIER)) {
  const drafts = Object.entries(parsed(store)?.state ?? {});
  localStorage.removeItem(store);
  for (const [key, draft] of drafts) writeDraft(keyFor(key), draft);
}
