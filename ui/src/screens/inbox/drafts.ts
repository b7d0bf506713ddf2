// What the person has typed about a change and not yet sent. It belongs to the task rather than to one
// revision, and is kept on disk, so neither moving on nor a new revision nor closing the window loses it.

import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { Comment, CommitChoices, Item } from "../../api/protocol";

interface Draft {
  note: string;
  comments: Comment[];
  /** In place of the proposed commit message. */
  message?: string;
}

/** The line that a comment is about. */
export type Anchor = Omit<Comment, "text">;

const EMPTY: Draft = { note: "", comments: [] };

const useDrafts = create(persist<Record<string, Draft>>(() => ({}), { name: "drafts" }));

export const draftKey = ({ project, run, task }: Pick<Item, "project" | "run" | "task">) =>
  JSON.stringify([project, run, task]);
export const undoDraftKey = ({ id }: Item) => JSON.stringify(["undo", id]);
export const anchorKey = ({ path, line, removed }: Anchor) => `${removed ? "-" : "+"}${line} ${path}`;
export const written = ({ comments }: Draft) => comments.filter(({ text }) => text.trim());

export function useDraft<T>(key: string, select: (draft: Draft) => T): T {
  return useDrafts((all) => select(all[key] ?? EMPTY));
}

export const readDraft = (key: string) => useDrafts.getState()[key] ?? EMPTY;

function edit(key: string, change: (draft: Draft) => Partial<Draft>) {
  const { [key]: before = EMPTY, ...others } = useDrafts.getState();
  const draft = { ...before, ...change(before) };
  const holdsTyping = draft.note || draft.comments.length > 0 || draft.message !== undefined;
  useDrafts.setState(holdsTyping ? { ...others, [key]: draft } : others, true);
}

export const setNote = (key: string, note: string) => edit(key, () => ({ note }));
export const setMessage = (key: string, message?: string) => edit(key, () => ({ message }));
/** Once the note and the comments have been sent. A commit message waits for the next version. */
export const discardRequest = (key: string) => edit(key, () => EMPTY);

export const typedMessage = (key: string) => readDraft(key).message?.trim() || null;
export const commitChoices = (key: string, skip_hooks = false): CommitChoices => ({
  message: typedMessage(key),
  skip_hooks,
});

/** Null removes the comment. Without `text`, one is begun unless the line has one. */
export function setComment(key: string, anchor: Anchor, text?: string | null) {
  edit(key, ({ comments }) => {
    const at = comments.findIndex((comment) => anchorKey(comment) === anchorKey(anchor));
    if (text === null) return { comments: comments.filter((_, index) => index !== at) };
    if (at < 0) return { comments: [...comments, { ...anchor, text: text ?? "" }] };
    return text === undefined ? {} : { comments: comments.with(at, { ...anchor, text }) };
  });
}
