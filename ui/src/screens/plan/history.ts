// Ctrl+Z in the source. Text from elsewhere is no step of its history. Where such text replaces a line that the
// person typed in, the steps no longer fit and would type nonsense, so they end there.

import { history } from "@codemirror/commands";
import { diff } from "@codemirror/merge";
import { Compartment, type EditorState, StateField, Transaction } from "@codemirror/state";

interface Range {
  from: number;
  to: number;
}

/** Where the person has typed since the history began. */
const typedIn = StateField.define<Range[]>({
  create: () => [],
  update(ranges, transaction) {
    const { changes } = transaction;
    const moved = ranges.map(({ from, to }) => ({
      from: changes.mapPos(from, -1),
      to: changes.mapPos(to, 1),
    }));
    if (!transaction.annotation(Transaction.remote))
      changes.iterChangedRanges((_from, _to, from, to) => moved.push({ from, to }));
    return moved;
  },
});

const steps = new Compartment();

export const typingHistory = () => steps.of([history(), typedIn]);

interface Editor {
  readonly state: EditorState;
  dispatch: (transaction: Transaction) => void;
}

/** Makes the editor hold `text`, and moves the caret as little as it can. */
export function takeIn(editor: Editor, text: string) {
  const { doc } = editor.state;
  if (doc.toString() === text) return;
  const changes = diff(doc.toString(), text, { scanLimit: 500 }).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: text.slice(fromB, toB),
  }));
  const isReplaced = (typed: Range) =>
    changes.some(({ from, to }) => from <= doc.lineAt(typed.to).to && to >= doc.lineAt(typed.from).from);
  const ends = editor.state.field(typedIn).some(isReplaced);
  const annotations = [Transaction.remote.of(true), Transaction.addToHistory.of(false)];
  editor.dispatch(editor.state.update({ changes, annotations, effects: ends ? steps.reconfigure([]) : [] }));
  if (ends) editor.dispatch(editor.state.update({ effects: steps.reconfigure([history(), typedIn]) }));
}
