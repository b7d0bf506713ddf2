// A file that is kept back, with the reason under its name.

import type { Withheld } from "../api/protocol";
import styles from "./FileReason.module.css";
import { ListWell } from "./Well";

export const REASON_HEIGHT = 48;

export function FileReason({ file: { path, reason } }: { file: Withheld }) {
  return (
    <span className={styles.file} title={`${path}: ${reason}`}>
      <span className="truncate">{path}</span>
      <span className="truncate muted small">{reason}</span>
    </span>
  );
}

export function ReasonWell({ label, files }: { label: string; files: Withheld[] }) {
  return (
    <ListWell role="list" label={label} rows={files} rowKey={({ path }) => path} rowHeight={REASON_HEIGHT}>
      {(file) => <FileReason file={file} />}
    </ListWell>
  );
}
