// How CodeMirror shows a plan: as Markdown in the window's colours, with each problem under its line.

import { defaultKeymap, historyKeymap } from "@codemirror/commands";
import { defineLanguageFacet, HighlightStyle, Language, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  WidgetType,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { GFM, parser } from "@lezer/markdown";
import type { PlanProblem } from "../../api/protocol";
import { t, worded } from "../../text/language";
import { typingHistory } from "./history";

export const showProblems = StateEffect.define<PlanProblem[]>();

class Note extends WidgetType {
  constructor(private readonly problem: PlanProblem) {
    super();
  }

  override eq({ problem }: Note) {
    return problem.message === this.problem.message && problem.blocking === this.problem.blocking;
  }

  toDOM() {
    const { blocking, message } = this.problem;
    const note = document.createElement("div");
    note.className = "cm-problem";
    note.dataset.tone = blocking ? "bad" : "plain";
    note.textContent = blocking ? t("Problem: {message}", { message }) : t("Note: {message}", { message });
    return note;
  }
}

const problems = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(notes, { effects, changes, newDoc }) {
    const found = effects.find((effect) => effect.is(showProblems));
    if (!found) return notes.map(changes);
    const under = (problem: PlanProblem) =>
      Decoration.widget({ widget: new Note(problem), block: true, side: 1 }).range(
        newDoc.line(Math.min(problem.line, newDoc.lines)).to,
      );
    return Decoration.set((found.value as PlanProblem[]).map(under), true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

const colours = HighlightStyle.define([
  { tag: [tags.heading, tags.strong], fontWeight: "600" },
  { tag: [tags.monospace, tags.link, tags.url], color: "var(--accent)" },
  { tag: [tags.processingInstruction, tags.comment, tags.contentSeparator], color: "var(--text-muted)" },
]);

const control = {
  border: "1px solid var(--control-edge)",
  borderRadius: "var(--radius)",
  fontSize: "inherit",
};
const theme = EditorView.theme({
  "&": { flex: "1", minWidth: "0" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--text-small) / var(--line) var(--font-mono)" },
  ".cm-content": { caretColor: "var(--text)", padding: "var(--space-1) 0", cursor: "text" },
  ".cm-line": { padding: "0 var(--space-1)" },
  ".cm-gutters": { border: "0", background: "var(--surface-sunken)", color: "var(--text-muted)" },
  ".cm-activeLineGutter": { background: "var(--surface-selected)", color: "var(--text)" },
  ".cm-problem": {
    padding: "2px var(--space-1)",
    borderLeft: "2px solid var(--tone)",
    background: "var(--tone-soft)",
    color: "var(--tone)",
    fontFamily: "var(--font)",
  },
  ".cm-panels": { borderColor: "var(--rule)", background: "var(--surface-sunken)", color: "var(--text)" },
  ".cm-textfield": { ...control, background: "var(--surface)" },
  ".cm-button": { ...control, background: "var(--surface-raised)" },
  ".cm-searchMatch": { background: "var(--warn-soft)", outline: "1px solid var(--warn)" },
});

/** CodeMirror's own words, in its search panel and for screen readers. It puts a number in place of `$`. */
const PHRASES = worded(() => ({
  Find: t("Find"),
  Replace: t("Replace"),
  next: t("next"),
  previous: t("previous"),
  all: t("all"),
  "match case": t("match case"),
  regexp: t("regexp"),
  "by word": t("by word"),
  replace: t("replace"),
  "replace all": t("replace all"),
  close: t("close"),
  "Go to line": t("Go to line"),
  go: t("go"),
  "current match": t("current match"),
  "on line": t("on line"),
  "replaced match on line $": t("replaced match on line $"),
  "replaced $ matches": t("replaced $ matches"),
  "Control character": t("Control character"),
  "Selection deleted": t("Selection deleted"),
}));

export const planSource = () => [
  EditorState.phrases.of(PHRASES()),
  // CodeMirror writes its own style sheet, which the content security policy admits only with this.
  EditorView.cspNonce.of(document.getElementById("style-nonce")?.nonce ?? ""),
  EditorView.contentAttributes.of({ tabindex: "0", "aria-label": t("Source of the plan") }),
  EditorView.lineWrapping,
  new Language(defineLanguageFacet(), parser.configure(GFM)),
  syntaxHighlighting(colours),
  lineNumbers(),
  highlightActiveLineGutter(),
  typingHistory(),
  search({ top: true }),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
  problems,
  theme,
];
