// A few lines of plain text, with bullets if there are several.

import styles from "./Lines.module.css";

export function Lines({ lines }: { lines: string[] }) {
  return (
    <ul className={styles.lines}>
      {lines.map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  );
}
