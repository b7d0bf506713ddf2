import { expect, test } from "vitest";
import type { DiffLine, FileChange, FileDiff, Finding } from "../../../api/protocol";
import { paint } from "./paint";
import { type Block, paired } from "./pairs";
import { type Layout, type PatchRow, patchRows, treeRows } from "./rows";

/** Lines as a patch writes them, numbered from 1. */
function diff(...texts: string[]): FileDiff {
  let [before, after] = [0, 0];
  const lines = texts.map((text): DiffLine => {
    const kind = text[0] === "+" ? "added" : text[0] === "-" ? "removed" : "context";
    return {
      kind,
      old: kind === "added" ? null : ++before,
      new: kind === "removed" ? null : ++after,
      text: text.slice(1),
    };
  });
  return {
    lines,
    pages: [{ lines: lines.length, rows: 0, last_old: before, last_new: after }],
    notes: [],
    has_more: false,
  };
}

const file = (path: string, rest: Partial<FileChange> = {}) =>
  ({ path, kind: "modified", added: 1, removed: 1, viewed: "no", ...rest }) as FileChange;

function sketch(row: PatchRow): string {
  if (row.type === "line") return row.line.text;
  if (row.type === "pair") return `${row.pair.before?.text ?? ""}|${row.pair.after?.text ?? ""}`;
  if (row.type === "remark") return `remark ${row.remark.line}`;
  return row.type === "folder" ? `${row.path}/` : row.type === "leaf" ? row.file.path : row.type;
}

function rowsOf(lines: FileDiff, layout: Partial<Layout>, change = file("a.js")): string[] {
  const usual = {
    split: false,
    isOpen: () => true,
    isWhole: () => false,
    readingOf: () => new Map([[0, lines]]),
    remarks: [],
  };
  return patchRows([change], { ...usual, ...layout }).map(sketch);
}

test("side by side, a removed line stands beside what took its place", () => {
  const lines = diff("-a", "-b", "+A", " c", "+d", "-e", "+E", "+F");
  expect(rowsOf(lines, { split: true })).toEqual(["file", "a|A", "b|", "c|c", "|d", "e|E", "|F"]);
});

test("a remark stands under its line, and at the top if that line is not shown", () => {
  const at = (line: number, removed = false) => ({ path: "a.js", line, removed });
  const remarks = [at(2), at(2, true), { ...at(90), finding: {} as Finding }];
  expect(rowsOf(diff(" a", "-b", "+B", " c"), { remarks })).toEqual([
    "file",
    "remark 90",
    "a",
    "b",
    "remark 2",
    "B",
    "remark 2",
    "c",
  ]);
});

test("a page that is not read keeps its place, with the remarks that are on it", () => {
  const first = diff("+a", "+b");
  first.pages.push(...[4, 6].map((last_new) => ({ lines: 2, rows: 2, last_old: 0, last_new })));
  const remarks = [{ path: "a.js", line: 5, removed: false }];
  expect(rowsOf(first, { remarks })).toEqual(["file", "a", "b", "unread", "remark 5", "unread"]);
});

test("a file that changed after it was viewed shows what is new until all of it is asked for", () => {
  const readingOf = (_: FileChange, since: boolean) =>
    new Map([[0, since ? diff("+new") : diff("+old", "+new")]]);
  const changed = file("a.js", { viewed: "changed" });
  expect(rowsOf(diff(), { readingOf }, changed)).toEqual(["file", "since", "new"]);
  expect(rowsOf(diff(), { readingOf, isWhole: () => true }, changed)).toEqual([
    "file",
    "since",
    "old",
    "new",
  ]);
});

test("a closed folder hides what is in it, and not a folder with a similar name", () => {
  const files = ["README.md", "src-old/a.js", "src/main.js", "src/ui/b.js"].map((path) => file(path));
  expect(treeRows(files, new Set(["src"])).map(sketch)).toEqual([
    "README.md",
    "src-old/",
    "src-old/a.js",
    "src/",
  ]);
});

async function painted(path: string, change: FileDiff) {
  const colours = await paint(paired(path, change).blockOf.get(change.lines[0] as DiffLine) as Block);
  return change.lines.map((line) => colours.get(line) ?? [{ text: line.text }]);
}

test("colouring marks the syntax and the changed words, and keeps every character", async () => {
  const change = diff(
    " /* one",
    " two */",
    "-const total = price * 2; // 合计 😀",
    "+const total = cost * 2; // 合计 😀",
    "+",
  );
  const lines = await painted("cart.js", change);
  expect(lines.map((pieces) => pieces.map(({ text }) => text).join(""))).toEqual(
    change.lines.map(({ text }) => text),
  );
  expect(lines[1]).toEqual([{ text: "two */", syntax: "comment" }]);
  expect(lines[3]?.[0]).toMatchObject({ text: "const", syntax: "keyword" });
  expect(lines.flat().flatMap(({ text, changed }) => (changed ? [text] : []))).toEqual(["price", "cost"]);
});

test("lines that have little in common have no words marked", async () => {
  const lines = await painted("notes.unknown", diff("-Apples are red", "+Something else entirely"));
  expect(lines.flat().some(({ changed }) => changed)).toBe(false);
});
