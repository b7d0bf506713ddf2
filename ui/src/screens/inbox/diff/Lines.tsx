// Lines of a diff. While a proposal is open, a line's number is the button that comments on it.

import { Pencil } from "lucide-react";
import { memo } from "react";
import type { DiffLine, DiffLineKind } from "../../../api/protocol";
import { t } from "../../../text/language";
import type { Anchor } from "../review";
import { editLine } from "./LineEditor";
import styles from "./Lines.module.css";
import type { Painted } from "./paint";
import type { Pair } from "./pairs";
import { beginComment } from "./RemarkRow";
import { anchorOf } from "./rows";

const SIGNS: Record<DiffLineKind, string> = { hunk: "", context: "", added: "+", removed: "−" };

/** Spells out the marks that reorder text, since with them code can read otherwise than it runs. */
const unmasked = (text: string) =>
  text.replace(
    /[\u202a-\u202e\u2066-\u2069]/g,
    (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`,
  );

interface Props {
  path: string;
  since: boolean;
  /** Where comments go. Without it, none can be made. */
  draft?: string;
  colours?: Painted;
}

/** With `side`, only that side's number is shown. */
export const Line = memo(function Line(props: Props & { line: DiffLine; side?: "old" | "new" }) {
  const { line, side, path, since, draft, colours } = props;
  const Text = line.kind === "added" ? "ins" : line.kind === "removed" ? "del" : "span";
  const anchor = anchorOf(path, line, since);
  const label = ({ line: number, removed }: Anchor) => {
    if (line.kind === "context")
      return t("Comment on old and new line {old}, {line}", { old: line.old ?? "", line: number });
    return removed
      ? t("Comment on removed line {line}", { line: number })
      : t("Comment on line {line}", { line: number });
  };
  const numbers = (side ? [side] : (["old", "new"] as const)).map((side) => (
    <span key={side}>{line[side]} </span>
  ));
  const pieces = colours?.get(line)?.map(({ text, syntax, changed }, at) => {
    const Piece = changed ? "mark" : "span";
    return (
      <Piece key={at} data-syntax={syntax}>
        {unmasked(text)}
      </Piece>
    );
  });
  return (
    <div className={styles.line} data-kind={line.kind}>
      {draft && anchor ? (
        <button
          type="button"
          className={styles.numbers}
          aria-label={label(anchor)}
          onClick={() => beginComment(draft, anchor)}
        >
          {numbers}
        </button>
      ) : (
        <span className={styles.numbers}>{numbers}</span>
      )}
      <span className={styles.sign}>{SIGNS[line.kind]}</span>
      <Text className={styles.text}>{pieces ?? unmasked(line.text)}</Text>
      {draft && anchor && !anchor.removed && (
        <button
          type="button"
          className={styles.edit}
          aria-label={t("Edit line {line}", { line: anchor.line })}
          onClick={() => editLine({ path, line: anchor.line, was: line.text })}
        >
          <Pencil />
        </button>
      )}
    </div>
  );
});

export function SideBySide({ pair: { before, after }, ...props }: Props & { pair: Pair }) {
  return (
    <div className={styles.pair}>
      {before ? <Line line={before} side="old" {...props} /> : <div />}
      {after ? <Line line={after} side="new" {...props} /> : <div />}
    </div>
  );
}
