// The plan file as text. What is saved elsewhere appears in it without moving the caret.

import { Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";
import { flushSync } from "react-dom";
import type { PlanFile, PlanProblem, ProjectId, Refusal } from "../../api/protocol";
import { request } from "../../api/shell";
import { takeIn } from "./history";
import { planSource, showProblems } from "./source";
import { plain, type Typing } from "./typing";
import styles from "./Workbench.module.css";

/** How long typing pauses before it is checked. */
const CHECK_MS = 250;

interface Props {
  project: ProjectId;
  file: PlanFile;
  draft: Typing;
  /** Where to put the caret, each time that another `sought` is given. */
  sought?: { line: number };
}

export default function SourceEditor({ project, file, draft, sought }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const saved = useMemo(() => plain(file.text), [file.text]);
  const text = draft.text ?? saved;

  const typed = useEffectEvent(draft.type);
  const open = useEffectEvent(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      const own = transactions.some((transaction) => !transaction.annotation(Transaction.remote));
      // At once, or a render with older text could take the next keystroke back.
      if (docChanged && own) flushSync(() => typed(state.doc.toString()));
    });
    return new EditorView({
      parent: parent.current ?? undefined,
      doc: text,
      extensions: [planSource(), listener],
    });
  });
  useLayoutEffect(() => {
    const opened = open();
    view.current = opened;
    return () => opened.destroy();
  }, []);

  useLayoutEffect(() => {
    if (view.current) takeIn(view.current, text);
  }, [text]);

  useEffect(() => {
    let latest = true;
    const show = (problems: PlanProblem[]) =>
      latest && view.current?.dispatch({ effects: showProblems.of(problems) });
    if (text === saved) return void show(file.plan.problems);
    const refused = ({ message }: Refusal) => show([{ line: 1, message, blocking: true }]);
    const check = () => request("plan/check", { project, plan: file.path, text }).then(show, refused);
    const timer = setTimeout(check, CHECK_MS);
    return () => {
      latest = false;
      clearTimeout(timer);
    };
  }, [project, text, saved, file.path, file.plan.problems]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !sought) return;
    const { doc } = editor.state;
    const anchor = doc.line(Math.min(sought.line, doc.lines)).from;
    editor.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    editor.focus();
  }, [sought]);

  return <div ref={parent} className={styles.source} />;
}
