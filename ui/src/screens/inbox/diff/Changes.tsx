// The files of a patch and their lines, in the page's own scroller. A file's lines are read when they first
// come on screen, and only the rows on screen exist.

import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useEffectEvent, useLayoutEffect, useMemo, useState } from "react";
import type { Item, Proposal } from "../../../api/protocol";
import { RefusedInline } from "../../../components/Refused";
import { Segments } from "../../../components/Segments";
import { number } from "../../../text/format";
import { plural, t, worded } from "../../../text/language";
import styles from "./Changes.module.css";
import { useColours } from "./colours";
import { Counts } from "./FileRows";
import { estimateHeight, PatchRowView } from "./PatchRowView";
import { type Patch, usePatch, type View } from "./patch";
import type { PatchRow } from "./rows";

const VIEWS = worded(
  (): Record<View, string> => ({
    files: t("Files"),
    unified: t("Diff"),
    split: t("Side by side"),
  }),
);
const BAR_HEIGHT = 44;
const AHEAD = { rows: 100, parts: 4 };

/** A place to go to. Each new one is gone to, even if it is equal to the last. */
export interface Spot {
  path: string;
  line?: number;
}

interface Props {
  item: Item;
  proposal: Proposal;
  /** Lines can be commented on. */
  revisable: boolean;
  spot?: Spot;
  scroller: HTMLElement;
  /** What stands above this in the scroller. */
  above: HTMLElement;
}

export function Changes(props: Props) {
  return <Scrolling {...props} patch={usePatch(props.item, props.proposal)} />;
}

/** Apart from the patch's state, so that a frame of scrolling draws only the rows that are new in it. */
function Scrolling({ item, proposal, revisable, spot, scroller, above, patch }: Props & { patch: Patch }) {
  const { files } = proposal;
  const { rows } = patch;

  // The row with the keyboard in it stays when it is scrolled away, or typing would become shortcuts.
  const [focused, setFocused] = useState<string>();
  const kept = useMemo(() => rows.findIndex(({ key }) => key === focused), [rows, focused]);
  const rangeExtractor = useCallback(
    (range: Range) => {
      const indexes = defaultRangeExtractor(range);
      return kept < 0 || indexes.includes(kept) ? indexes : [...indexes, kept].sort((a, b) => a - b);
    },
    [kept],
  );

  const top = useHeight(above) + BAR_HEIGHT;
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller,
    estimateSize: (index) => estimateHeight(rows[index] as PatchRow),
    getItemKey: useCallback((index: number) => (rows[index] as PatchRow).key, [rows]),
    rangeExtractor,
    scrollMargin: top,
    scrollPaddingStart: BAR_HEIGHT,
    overscan: 8,
  });
  const shown = virtualizer.getVirtualItems().map((slot) => ({ ...slot, row: rows[slot.index] as PatchRow }));
  const coloursOf = useColours(shown.flatMap(({ row }) => ("block" in row && row.block ? [row.block] : [])));
  const [from, to] = [shown[0]?.index ?? 0, virtualizer.range?.endIndex ?? 0];
  useEffect(() => {
    const unread = (rows: PatchRow[]) => rows.flatMap((row) => (row.type === "unread" ? [row.part] : []));
    void patch.want(unread(shown.map(({ row }) => row)));
    // Once the person scrolls, what comes next is read before it is reached.
    if (virtualizer.scrollDirection === null) return;
    const forward = virtualizer.scrollDirection === "forward";
    const next = forward
      ? rows.slice(to, to + AHEAD.rows)
      : rows.slice(Math.max(0, from - AHEAD.rows), from).reverse();
    void patch.want(unread(next).slice(0, AHEAD.parts));
  });

  const [goal, setGoal] = useState<Spot>();
  const goTo = useCallback(
    (spot: Spot) => {
      patch.reveal(spot.path);
      setGoal(spot);
    },
    [patch],
  );
  const follow = useEffectEvent(goTo);
  useEffect(() => {
    if (spot) follow(spot);
  }, [spot]);
  useEffect(() => {
    if (!goal) return;
    const find = (is: (row: PatchRow) => boolean) =>
      rows.findIndex((row) => row.file.path === goal.path && is(row));
    const remark = find((row) => row.type === "remark" && row.remark.line === goal.line);
    const line = find((row) => goal.line !== undefined && newLineOf(row) === goal.line);
    if (remark >= 0 || line >= 0) virtualizer.scrollToIndex(remark >= 0 ? remark : line, { align: "center" });
    else
      virtualizer.scrollToIndex(
        find((row) => row.type === "file"),
        { align: "start" },
      );
    // Its lines are read now that it is on screen, and then the line can be found.
    const after = rows.find((row, at) => at > remark && row.type !== "remark");
    const waits =
      remark < 0
        ? find((row) => row.type === "unread" && row.part.page === 0) >= 0
        : after?.type === "unread";
    if (!waits) setGoal(undefined);
  }, [goal, rows, virtualizer]);

  const totals = useMemo(() => {
    const sum = (key: "added" | "removed") => files.reduce((total, file) => total + file[key], 0);
    return {
      added: sum("added"),
      removed: sum("removed"),
      viewed: files.filter(({ viewed }) => viewed === "yes").length,
    };
  }, [files]);
  const edge = (virtualizer.scrollOffset ?? 0) + BAR_HEIGHT;
  const underBar = shown.find(({ start, end }) => start <= edge && edge < end)?.row;
  const reading = patch.view !== "files" && underBar?.type !== "file" && underBar?.file.path;

  // Between the two diffs the person keeps their file. The tree starts from its top.
  const changeView = (view: View) => {
    patch.setView(view);
    if (view !== "files" && reading) setGoal({ path: reading });
    else if (underBar) scroller.scrollTo({ top: top - BAR_HEIGHT });
  };
  return (
    <section aria-label={t("Changed files")}>
      <div className={styles.bar} style={{ height: BAR_HEIGHT }}>
        <h2>{plural(files.length, "{count} file", "{count} files")}</h2>
        <Counts added={totals.added} removed={totals.removed} />
        <span className={`${styles.reading} truncate`}>
          {reading || (totals.viewed > 0 && t("{viewed} viewed", { viewed: number(totals.viewed) }))}
        </span>
        <Segments label={t("Show as")} choices={VIEWS()} value={patch.view} onChange={changeView} />
      </div>
      <div className={styles.track} style={{ height: virtualizer.getTotalSize() }}>
        {shown.map(({ index, start, row }) => (
          // biome-ignore lint/a11y/noStaticElementInteractions: it only notes where focus is
          <div
            key={row.key}
            ref={virtualizer.measureElement}
            className={styles.slot}
            style={{ top: start - top }}
            data-index={index}
            onFocus={() => setFocused(row.key)}
          >
            <PatchRowView
              row={row}
              item={item}
              revisable={revisable}
              patch={patch}
              colours={"block" in row && row.block ? coloursOf(row.block) : undefined}
              onShow={goTo}
            />
          </div>
        ))}
      </div>
      {patch.markError && <RefusedInline error={patch.markError} />}
    </section>
  );
}

function newLineOf(row: PatchRow) {
  if (row.type === "line") return row.line.new;
  return row.type === "pair" ? row.pair.after?.new : undefined;
}

function useHeight(element: HTMLElement): number {
  const [height, setHeight] = useState(() => element.offsetHeight);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setHeight(element.offsetHeight));
    observer.observe(element);
    return () => observer.disconnect();
  }, [element]);
  return height;
}
