// Typing in the source that is not saved yet. It takes in whatever is saved to the file meanwhile, unless that
// clashes with it.

import { useEffect, useState } from "react";
import type { PlanClash, PlanFile } from "../../api/protocol";
import { request } from "../../api/shell";
import { discard } from "../../state/discarded";
import { readDraft, useStored, writeDraft } from "../../state/drafts";
import type { Editor } from "./editor";

interface Typed {
  /** The saved text that it differs from. */
  base: string;
  text: string;
}

/** A text as the source editor holds it. Saving puts the file's own line ends and byte order mark back. */
export function plain(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

export function useTyping(editor: Editor, file: PlanFile) {
  const draft = useStored<Typed>(keyOf(editor));
  const [clash, setClash] = useState<PlanClash>();

  useEffect(() => {
    if (!draft || draft.base === file.text) return setClash(undefined);
    let latest = true;
    const saved = file.text;
    request("plan/merge", { ...draft, saved }).then(
      (merge) => {
        if (!latest || now(editor) !== draft) return;
        if (merge.type === "clash") setClash(merge);
        else put(editor, saved, merge.text);
      },
      (error) => editor.state.setState({ error }),
    );
    return () => {
      latest = false;
    };
  }, [editor, draft, file.text]);

  const save = async () => {
    const sent = now(editor);
    if (!sent) return;
    const saved = await editor.replaceSource(sent.base, sent.text);
    if (saved) put(editor, sent.text, now(editor)?.text ?? sent.text);
  };
  return {
    text: draft?.text,
    clash: draft && clash,
    type: (text: string) => put(editor, now(editor)?.base ?? file.text, text),
    save,
    discard: () => draft && discard(keyOf(editor), newLines(draft)),
    /** Settles a clash with one of its outcomes, and saves that. */
    settle: ({ saved, keeping_mine, keeping_theirs }: PlanClash, mine: boolean) => {
      if (draft && !mine) discard(keyOf(editor), newLines(draft));
      put(editor, saved, mine ? keeping_mine : keeping_theirs);
      void save();
    },
  };
}

export type Typing = ReturnType<typeof useTyping>;

const keyOf = (editor: Editor) => `${editor.drafts}source`;
const now = (editor: Editor) => readDraft<Typed>(keyOf(editor));

function newLines({ base, text }: Typed): string {
  const old = new Set(plain(base).split("\n"));
  return text
    .split("\n")
    .filter((line) => !old.has(line))
    .join("\n");
}

function put(editor: Editor, base: string, typed: string) {
  const text = plain(typed);
  writeDraft(keyOf(editor), text === plain(base) ? undefined : { base, text });
}
