// One line of a log, in its colours.

import type { Span } from "../../api/protocol";
import styles from "./Spans.module.css";

export function Spans({ spans }: { spans: Span[] }) {
  return [...spans.entries()].map(([place, { text, colour, bold }]) => (
    <span key={place} className={styles.span} data-colour={colour ?? undefined} data-bold={bold || undefined}>
      {text}
    </span>
  ));
}
