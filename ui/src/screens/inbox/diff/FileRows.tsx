// The rows that name a file or a folder: in the tree, and as the heading over a file's lines.

import { ChevronDown, ChevronRight, File, Folder } from "lucide-react";
import type { ChangeKind, FileChange } from "../../../api/protocol";
import { Checkbox } from "../../../components/Fields";
import { Tag, type Tone } from "../../../components/Status";
import { number } from "../../../text/format";
import { t, worded } from "../../../text/language";
import { fileName } from "../../../text/paths";
import styles from "./FileRows.module.css";
import { whyCollapsed } from "./rows";

const KINDS = worded(
  (): Partial<Record<ChangeKind, [Tone, string]>> => ({
    added: ["good", t("New")],
    deleted: ["bad", t("Deleted")],
    renamed: ["plain", t("Renamed")],
  }),
);

interface FileProps {
  file: FileChange;
  onPress: () => void;
  onViewed: (viewed: boolean) => void;
}

const indent = (depth: number) => ({ paddingLeft: 20 + 16 * Math.min(depth, 12) });
const Chevron = ({ open }: { open: boolean }) =>
  open ? <ChevronDown className="muted" /> : <ChevronRight className="muted" />;

export function FolderRow(props: { path: string; depth: number; open: boolean; onPress: () => void }) {
  const { path, depth, open, onPress } = props;
  return (
    <div className={styles.row}>
      <button
        type="button"
        className={styles.name}
        style={indent(depth)}
        aria-expanded={open}
        onClick={onPress}
      >
        <Chevron open={open} />
        <Folder className="muted" />
        <span className="truncate">{fileName(path)}</span>
      </button>
    </div>
  );
}

export function LeafRow({ file, depth, onPress, onViewed }: FileProps & { depth: number }) {
  return (
    <div className={styles.row}>
      <button type="button" className={styles.name} style={indent(depth)} title={file.path} onClick={onPress}>
        <File className={styles.leaf} />
        <span className="truncate">{fileName(file.path)}</span>
        <Facts file={file} collapsed />
      </button>
      <Viewed file={file} onViewed={onViewed} />
    </div>
  );
}

export function FileHeading({ file, open, onPress, onViewed }: FileProps & { open: boolean }) {
  return (
    <div className={`${styles.row} ${styles.heading}`}>
      <button
        type="button"
        className={styles.name}
        style={indent(0)}
        title={file.path}
        aria-expanded={open}
        onClick={onPress}
      >
        <Chevron open={open} />
        <span className="truncate">{file.path}</span>
        <Facts file={file} collapsed={!open} />
      </button>
      <Viewed file={file} onViewed={onViewed} />
    </div>
  );
}

function Facts({ file, collapsed }: { file: FileChange; collapsed: boolean }) {
  const kind = KINDS()[file.kind];
  return (
    <>
      {kind && <Tag tone={kind[0]}>{kind[1]}</Tag>}
      {file.viewed === "changed" && <Tag tone="active">{t("Changed again")}</Tag>}
      <span className={`${styles.aside} truncate`}>
        {file.from && `${t("from {path}", { path: file.from })} `}
        {collapsed && whyCollapsed(file)}
      </span>
      {file.binary ? (
        <Tag>{file.image ? t("Image") : t("Binary")}</Tag>
      ) : (
        <Counts added={file.added} removed={file.removed} />
      )}
    </>
  );
}

function Viewed({ file, onViewed }: Omit<FileProps, "onPress">) {
  return (
    <Checkbox
      aria-label={t("Viewed {path}", { path: file.path })}
      isSelected={file.viewed === "yes"}
      onChange={onViewed}
    >
      <span className={styles.viewed}>{t("Viewed")}</span>
    </Checkbox>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <span
      className={styles.counts}
      role="img"
      aria-label={t("Lines: {added} added, {removed} removed", { added, removed })}
    >
      <span data-tone={added > 0 ? "good" : "plain"}>+{number(added)}</span>
      <span data-tone={removed > 0 ? "bad" : "plain"}>−{number(removed)}</span>
    </span>
  );
}
