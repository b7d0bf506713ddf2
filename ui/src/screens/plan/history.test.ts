import { undo } from "@codemirror/commands";
import { EditorState, type Transaction } from "@codemirror/state";
import { expect, test } from "vitest";
import { takeIn, typingHistory } from "./history";

/** Types over "beans", takes in `saved`, and undoes. */
function undoneAfter(saved: string): string {
  const editor = {
    state: EditorState.create({ doc: "Sow beans\nRake\nWater\n", extensions: typingHistory() }),
    dispatch: (transaction: Transaction) => {
      editor.state = transaction.state;
    },
  };
  editor.dispatch(editor.state.update({ changes: { from: 4, to: 9, insert: "early peas" } }));
  takeIn(editor, saved);
  undo(editor);
  return editor.state.doc.toString();
}

test("undo takes back the person's typing, and not what was saved in other lines", () => {
  expect(undoneAfter("Sow early peas\nRake\nWater well\n")).toBe("Sow beans\nRake\nWater well\n");
});

test("undo types nothing into a line that was replaced from elsewhere", () => {
  expect(undoneAfter("Sow late leeks\nRake\nWater\n")).toBe("Sow late leeks\nRake\nWater\n");
});
