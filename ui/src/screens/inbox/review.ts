// What the person has typed about a change and not yet sent. It belongs to the task rather than to one revision,
// so a new revision does not lose it.

import type { Comment, CommitChoices, Item } from "../../api/protocol";
import { discard } from "../../state/discarded";
import { readDraft, useStored, writeDraft } from "../../state/drafts";

interface Review {
  note: string;
  comments: Comment[];
  /** In place of the proposed commit message. */
  message?: string;
}

/** The line, or the spot on a picture, that a comment is about. */
export type Anchor = Omit<Comment, "text">;

const EMPTY: Review = { note: "", comments: [] };

export const draftKey = ({ project, run, task }: Pick<Item, "project" | "run" | "task">) =>
  `review ${JSON.stringify([project, run, task])}`;
export const undoDraftKey = ({ id }: Item) => `review ${JSON.stringify(["undo", id])}`;
export const answerDraftKey = ({ id }: Item) => `review ${id}`;
export const anchorKey = ({ path, line, removed, spot }: Anchor) =>
  spot ? `${spot.x},${spot.y} ${spot.picture}` : `${removed ? "-" : "+"}${line} ${path}`;
export const written = ({ comments }: Review) => comments.filter(({ text }) => text.trim());

export function useReview<T>(key: string, select: (review: Review) => T): T {
  return useStored(key, (review: Review = EMPTY) => select(review));
}

export const readReview = (key: string) => readDraft<Review>(key) ?? EMPTY;

/** `dropped` is typing that the change takes away unsent. */
function edit(key: string, change: (review: Review) => Partial<Review>, dropped?: string) {
  const before = readReview(key);
  const review = { ...before, ...change(before) };
  const holdsTyping = review.note || review.comments.length > 0 || review.message !== undefined;
  if (dropped?.trim()) discard(key, dropped);
  writeDraft(key, holdsTyping ? review : undefined);
}

export const setNote = (key: string, note: string) => edit(key, () => ({ note }));
export const setMessage = (key: string, message?: string) => edit(key, () => ({ message }));
export const discardMessage = (key: string) =>
  edit(key, () => ({ message: undefined }), readReview(key).message);
/** Once the note and the comments have been sent. A commit message waits for the next version. */
export const clearRequest = (key: string) => edit(key, () => EMPTY);

export const typedMessage = (key: string) => readReview(key).message?.trim() || null;
export const commitChoices = (key: string, skip_hooks = false): CommitChoices => ({
  message: typedMessage(key),
  skip_hooks,
});

/** Without `text`, one is begun unless the line has one. */
export function setComment(key: string, anchor: Anchor, text?: string) {
  edit(key, ({ comments }) => {
    const at = comments.findIndex((comment) => anchorKey(comment) === anchorKey(anchor));
    if (at < 0) return { comments: [...comments, { ...anchor, text: text ?? "" }] };
    return text === undefined ? {} : { comments: comments.with(at, { ...anchor, text }) };
  });
}

export function discardComment(key: string, anchor: Anchor) {
  const comment = readReview(key).comments.find((comment) => anchorKey(comment) === anchorKey(anchor));
  edit(key, ({ comments }) => ({ comments: comments.filter((other) => other !== comment) }), comment?.text);
}
