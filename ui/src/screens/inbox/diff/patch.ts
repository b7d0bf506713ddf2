// The state of one patch on screen: which files are open, viewed and read, and the rows that follow from it.

import { useMemo, useState } from "react";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { cache, read, useCall } from "../../../api/cache";
import type { FileChange, Item, ItemId, Proposal } from "../../../api/protocol";
import { type Anchor, draftKey, useReview } from "../review";
import { readingKey, useReadings } from "./reading";
import { patchRows, type Remark, treeRows, whyCollapsed } from "./rows";

/** A patch with more files than this opens as a tree. */
const MANY_FILES = 40;

export type View = "files" | "unified" | "split";

const usePreference = create(persist(() => ({ split: false }), { name: "diff" }));

function toggled(set: ReadonlySet<string>, path: string): ReadonlySet<string> {
  const next = new Set(set);
  if (!next.delete(path)) next.add(path);
  return next;
}

export type Patch = ReturnType<typeof usePatch>;

export function usePatch(item: Item, { files, reviews }: Proposal) {
  const { split } = usePreference();
  const [tree, setTree] = useState(files.length > MANY_FILES);
  const [opened, setOpened] = useState(new Map<string, boolean>());
  const [closedFolders, setClosedFolders] = useState<ReadonlySet<string>>(new Set());
  const [whole, setWhole] = useState<ReadonlySet<string>>(new Set());
  const { readings, want, retry, widen } = useReadings(item.id);

  // Where the comments are and not what they say, so that typing lays nothing out again.
  const anchors = useReview(draftKey(item), ({ comments }) =>
    JSON.stringify(item.open ? comments : [], ["path", "line", "removed"]),
  );
  const remarks = useMemo((): Remark[] => {
    const findings = reviews.flatMap(({ reviewer, findings }) =>
      findings.map((finding) => ({
        path: finding.path ?? "",
        line: finding.line ?? 0,
        removed: false,
        finding,
        reviewer,
      })),
    );
    // One reviewer may say the same in two passes.
    const distinct = new Map(findings.map((remark) => [JSON.stringify(remark), remark]));
    return [...distinct.values(), ...(JSON.parse(anchors) as Anchor[])];
  }, [reviews, anchors]);

  const rows = useMemo(() => {
    if (tree) return treeRows(files, closedFolders);
    return patchRows(files, {
      split,
      isOpen: (file) => opened.get(file.path) ?? (file.viewed !== "yes" && !whyCollapsed(file)),
      isWhole: ({ path }) => whole.has(path),
      readingOf: ({ path }, since) => readings.get(readingKey(path, since)),
      remarks,
    });
  }, [files, tree, closedFolders, split, opened, whole, readings, remarks]);

  const mark = useCall("proposal/view");
  const setOpen = (path: string, open: boolean) => setOpened(new Map(opened).set(path, open));
  return {
    rows,
    view: (tree ? "files" : split ? "split" : "unified") as View,
    markError: mark.error,
    setOpen,
    setView(view: View) {
      setTree(view === "files");
      if (view !== "files") usePreference.setState({ split: view === "split" });
    },
    reveal(path: string) {
      setTree(false);
      setOpen(path, true);
    },
    toggleFolder: (path: string) => setClosedFolders(toggled(closedFolders, path)),
    toggleWhole: (path: string) => setWhole(toggled(whole, path)),
    want,
    retry,
    widen,
    setViewed({ path }: FileChange, viewed: boolean) {
      setOpen(path, !viewed);
      showViewed(item.id, path, viewed);
      mark.mutate({ item: item.id, path, viewed });
    },
  };
}

function showViewed(item: ItemId, path: string, viewed: boolean) {
  cache.setQueryData(read("item/read", { item }).queryKey, (detail) => {
    if (detail?.body.type !== "proposal") return detail;
    const { proposal } = detail.body;
    const files = proposal.files.map(
      (file): FileChange => (file.path === path ? { ...file, viewed: viewed ? "yes" : "no" } : file),
    );
    return { ...detail, body: { ...detail.body, proposal: { ...proposal, files } } };
  });
}
