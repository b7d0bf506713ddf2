// One row of a patch, of whichever kind.

import { History } from "lucide-react";
import { memo } from "react";
import type { Item } from "../../../api/protocol";
import { RefusedInline } from "../../../components/Refused";
import { TextLink } from "../../../components/TextLink";
import { t, useLocale } from "../../../text/language";
import { draftKey } from "../review";
import { FileHeading, FolderRow, LeafRow } from "./FileRows";
import { Images } from "./Images";
import { Line, SideBySide } from "./Lines";
import styles from "./PatchRowView.module.css";
import type { Painted } from "./paint";
import type { Patch } from "./patch";
import { RemarkRow } from "./RemarkRow";
import type { PatchRow } from "./rows";

const LINE = 20;
const HEIGHTS: Partial<Record<PatchRow["type"], number>> = {
  line: LINE,
  pair: LINE,
  gap: LINE,
  folder: 28,
  leaf: 28,
  image: 240,
  remark: 64,
};

/** Exact for every line that does not wrap. */
export function estimateHeight(row: PatchRow): number {
  return row.type === "unread" ? LINE * row.lines : (HEIGHTS[row.type] ?? 32);
}

interface Props {
  row: PatchRow;
  item: Item;
  revisable: boolean;
  patch: Patch;
  colours?: Painted;
  onShow: (spot: { path: string; line?: number }) => void;
}

export const PatchRowView = memo(function PatchRowView({
  row,
  item,
  revisable,
  patch,
  colours,
  onShow,
}: Props) {
  useLocale();
  const { file } = row;
  const { path } = file;
  const draft = item.open && revisable ? draftKey(item) : undefined;
  const onViewed = (viewed: boolean) => patch.setViewed(file, viewed);
  switch (row.type) {
    case "folder":
      return (
        <FolderRow
          path={row.path}
          depth={row.depth}
          open={row.open}
          onPress={() => patch.toggleFolder(row.path)}
        />
      );
    case "leaf":
      return <LeafRow file={file} depth={row.depth} onPress={() => onShow({ path })} onViewed={onViewed} />;
    case "file":
      return (
        <FileHeading
          file={file}
          open={row.open}
          onPress={() => patch.setOpen(path, !row.open)}
          onViewed={onViewed}
        />
      );
    case "since":
      return (
        <p className={styles.since}>
          <History />
          {row.whole ? t("The whole change to this file.") : t("Only what changed since you last looked.")}
          <TextLink onPress={() => patch.toggleWhole(path)}>
            {row.whole ? t("Show only what is new") : t("Show all")}
          </TextLink>
        </p>
      );
    case "unread":
      return <div aria-busy style={{ height: estimateHeight(row) }} />;
    case "refused":
      return <RefusedInline error={row.error} onRetry={() => patch.retry(row.part)} />;
    case "note":
      return <p className={styles.note}>{row.text}</p>;
    case "gap": {
      const { line, since } = row;
      const widen = () => patch.widen(path, since, line).then(() => onShow({ path, line }));
      return (
        <p className={styles.gap}>
          {t("From line {line}", { line })}
          {row.hasMore && <TextLink onPress={widen}>{t("Show more of the file")}</TextLink>}
        </p>
      );
    }
    case "image":
      return <Images item={item.id} file={file} />;
    case "line":
      return <Line line={row.line} path={path} since={row.since} draft={draft} colours={colours} />;
    case "pair":
      return <SideBySide pair={row.pair} path={path} since={row.since} draft={draft} colours={colours} />;
    case "remark":
      return <RemarkRow remark={row.remark} adrift={row.adrift} draft={draftKey(item)} />;
  }
});
