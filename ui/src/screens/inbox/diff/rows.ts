// A whole patch as one flat list of rows, which is what lets a single scroller show only what is on screen.

import type { DiffLine, FileChange, FileDiff, Finding, Refusal } from "../../../api/protocol";
import { t } from "../../../text/language";
import { foldersAround } from "../../../text/paths";
import type { Anchor } from "../review";
import { type Block, type Pair, paired } from "./pairs";
import type { Part, Reading } from "./reading";

/** A file with more changed lines than this starts collapsed. */
const LARGE_FILE = 1000;
/** The most room that is kept for a file of which nothing has been read. */
const GUESSED_LINES = 100;

/** What stands under a line: a reviewer's finding, or the person's comment. */
export type Remark = Anchor & { finding?: Finding; reviewer?: string };

/** `key` lets a measured height stay with its row when files above it open and close. */
export type PatchRow = { key: string; file: FileChange } & (
  | { type: "folder"; path: string; depth: number; open: boolean }
  | { type: "leaf"; depth: number }
  | { type: "file"; open: boolean }
  | { type: "since"; whole: boolean }
  /** Holds the place of lines that have not been read. Coming on screen is what asks for them. */
  | { type: "unread"; part: Part; lines: number }
  | { type: "refused"; part: Part; error: Refusal }
  | { type: "note"; text: string }
  | { type: "image" }
  /** Stands where unchanged lines are left out, above the lines from `line` on. */
  | { type: "gap"; line: number; since: boolean; hasMore: boolean }
  | { type: "line"; line: DiffLine; block?: Block; since: boolean }
  | { type: "pair"; pair: Pair; block?: Block; since: boolean }
  | { type: "remark"; remark: Remark; adrift: boolean }
);

/** Why a file starts collapsed, if it does. */
export function whyCollapsed(file: FileChange): string | undefined {
  if (file.viewed === "as_before") return t("Same as in the last version");
  if (file.generated) return t("Generated, so collapsed");
  return file.viewed !== "changed" && file.added + file.removed > LARGE_FILE
    ? t("Large, so collapsed")
    : undefined;
}

/**
 * Where a comment on this line would be. What was removed since an earlier look is numbered in a version that
 * the builder no longer has, so it takes none.
 */
export function anchorOf(path: string, line: DiffLine, since: boolean): Anchor | undefined {
  const removed = line.kind === "removed";
  const number = removed ? line.old : line.new;
  return number === null || (removed && since) ? undefined : { path, line: number, removed };
}

export interface Layout {
  split: boolean;
  isOpen: (file: FileChange) => boolean;
  /** The person asked for all of a file that they had viewed before. */
  isWhole: (file: FileChange) => boolean;
  readingOf: (file: FileChange, since: boolean) => Reading | undefined;
  remarks: Remark[];
}

/** All that one file's rows depend on, besides the file. */
interface Shape {
  split: boolean;
  open: boolean;
  since: boolean;
  reading?: Reading;
  remarks?: Remark[];
}

/** Kept, or a patch of thousands of files would be laid out again each time that one of them is read. */
const laidOut = new WeakMap<FileChange, Shape & { rows: PatchRow[] }>();

export function patchRows(files: FileChange[], layout: Layout): PatchRow[] {
  const remarksOn = new Map<string, Remark[]>();
  for (const remark of layout.remarks)
    remarksOn.set(remark.path, [...(remarksOn.get(remark.path) ?? []), remark]);

  const { split } = layout;
  const rows: PatchRow[] = [];
  for (const file of files) {
    const open = layout.isOpen(file);
    const since = file.viewed === "changed" && !layout.isWhole(file);
    const [reading, remarks] = [layout.readingOf(file, since), remarksOn.get(file.path)];
    let kept = laidOut.get(file);
    const same = kept?.split === split && kept.open === open && kept.since === since;
    if (!same || !kept || kept.reading !== reading || kept.remarks !== remarks) {
      const shape = { split, open, since, reading, remarks };
      kept = { ...shape, rows: fileRows(file, shape) };
      laidOut.set(file, kept);
    }
    for (const row of kept.rows) rows.push(row);
  }
  return rows;
}

function fileRows(file: FileChange, { split, open, since, reading, remarks = [] }: Shape): PatchRow[] {
  const key = (part: string) => `${part}\0${file.path}`;
  const rows: PatchRow[] = [{ type: "file", key: key("file"), file, open }];
  if (!open) return rows;
  if (file.viewed === "changed") rows.push({ type: "since", key: key("since"), file, whole: !since });
  if (file.image) rows.push({ type: "image", key: key("image"), file });
  if (file.image && file.binary) return rows;

  // A file that is new or gone has only one side.
  const sides = split && (since || (file.kind !== "added" && file.kind !== "deleted"));
  const pageRows = (page: number, lines: number): PatchRow[] => {
    const [diff, part] = [reading?.get(page), { path: file.path, since, page }];
    if (!diff) return [{ type: "unread", key: key(`unread ${page} ${lines}`), file, part, lines }];
    if ("code" in diff) return [{ type: "refused", key: key(`refused ${page}`), file, part, error: diff }];
    return lineRows(file, diff, sides, part);
  };
  // The first page says what others there are.
  const first = reading?.get(0);
  if (!first || "code" in first)
    return rows.concat(pageRows(0, Math.min(file.added + file.removed + 1, GUESSED_LINES)));

  const notes = first.lines.length + first.notes.length > 0 ? first.notes : [t("No lines changed")];
  for (const text of notes) rows.push({ type: "note", key: key(text), file, text });
  const pageOf = ({ line, removed }: Remark) =>
    Math.max(
      0,
      first.pages.findIndex((page) => line <= (removed ? page.last_old : page.last_new)),
    );
  const placed = remarks.map((remark, at) => ({ remark, at, page: pageOf(remark) }));
  for (let page = 0; page === 0 || page < first.pages.length; page += 1) {
    const lines = pageRows(page, first.pages[page]?.[sides ? "rows" : "lines"] ?? 0);
    const own = placed.filter((entry) => entry.page === page);
    rows.push(...withRemarks(lines, new Map(own.map(({ remark, at }) => [remark, at])), file));
  }
  return rows;
}

const pagesLaidOut = new WeakMap<FileDiff, { sides: boolean; rows: PatchRow[] }>();

/** Kept, since every page of a long file would otherwise be laid out again each time that one arrives. */
function lineRows(file: FileChange, diff: FileDiff, sides: boolean, { since, page }: Part): PatchRow[] {
  const kept = pagesLaidOut.get(diff);
  if (kept?.sides === sides) return kept.rows;
  const { pairs, blockOf } = paired(file.path, diff);
  const common = (at: number, line: DiffLine) => ({
    key: `${page} ${at} ${sides} ${since}\0${file.path}`,
    file,
    block: blockOf.get(line),
    since,
  });
  const gap = (at: number, line: DiffLine): PatchRow => ({
    type: "gap",
    ...common(at, line),
    line: Math.max(1, Number(/\+(\d+)/.exec(line.text)?.[1] ?? 1)),
    hasMore: diff.has_more,
  });
  const rows = sides
    ? pairs.map((pair, at): PatchRow => {
        const line = (pair.after ?? pair.before) as DiffLine;
        return line.kind === "hunk" ? gap(at, line) : { type: "pair", pair, ...common(at, line) };
      })
    : diff.lines.map(
        (line, at): PatchRow =>
          line.kind === "hunk" ? gap(at, line) : { type: "line", line, ...common(at, line) },
      );
  pagesLaidOut.set(diff, { sides, rows });
  return rows;
}

/** Puts each remark under its line. One whose line is not shown goes first, so that none is hidden. */
function withRemarks(lines: PatchRow[], waiting: Map<Remark, number>, file: FileChange): PatchRow[] {
  if (waiting.size === 0) return lines;
  const numbers = new Set([...waiting.keys()].map(({ line }) => line));
  const rowOf = ([remark, at]: [Remark, number], adrift: boolean): PatchRow => ({
    type: "remark",
    key: `${remark.finding ? `finding ${at}` : `comment ${remark.line} ${remark.removed}`}\0${file.path}`,
    file,
    remark,
    adrift,
  });

  const rows: PatchRow[] = [];
  for (const row of lines) {
    rows.push(row);
    if (row.type !== "line" && row.type !== "pair") continue;
    for (const line of row.type === "line" ? [row.line] : [row.pair.before, row.pair.after]) {
      const anchor = line && anchorOf(file.path, line, row.since);
      if (!anchor || !numbers.has(anchor.line)) continue;
      for (const entry of waiting) {
        if (entry[0].line !== anchor.line || entry[0].removed !== anchor.removed) continue;
        rows.push(rowOf(entry, false));
        waiting.delete(entry[0]);
      }
    }
  }
  return [...waiting].map((entry) => rowOf(entry, true)).concat(rows);
}

/** The files under their folders. Git lists a folder's files together, so one pass is enough. */
export function treeRows(files: FileChange[], closed: ReadonlySet<string>): PatchRow[] {
  const rows: PatchRow[] = [];
  const seen = new Set<string>();
  for (const file of files) {
    const folders = foldersAround(file.path).slice(1);
    const hidden = folders.some((path, depth) => {
      if (!seen.has(path))
        rows.push({ type: "folder", key: `folder\0${path}`, file, path, depth, open: !closed.has(path) });
      seen.add(path);
      return closed.has(path);
    });
    if (!hidden) rows.push({ type: "leaf", key: `leaf\0${file.path}`, file, depth: folders.length });
  }
  return rows;
}
