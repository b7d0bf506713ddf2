// The lists that several screens share.

import { infiniteQueryOptions, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { read } from "./cache";
import type { Grouping, InboxFilter, Item, Project, ProjectId, RunSummary } from "./protocol";
import { request } from "./shell";

const PAGE = 200;

export const projectList = read("project/list", {});

export const EVERYTHING: InboxFilter = {
  project: null,
  open_only: false,
  snoozed: false,
  kind: null,
  type: null,
  origin: null,
  thread: null,
  text: null,
};

/** The Inbox, a page at a time. */
export function inboxPagesOf(filter: InboxFilter, group: Grouping | null) {
  return infiniteQueryOptions({
    queryKey: ["inbox/list", { filter, group }],
    queryFn: ({ pageParam: offset }) => request("inbox/list", { filter, group, offset, limit: PAGE }),
    initialPageParam: 0,
    getNextPageParam: (page, _pages, offset) => (page.more ? offset + page.items.length : null),
  });
}

export const inboxPages = inboxPagesOf(EVERYTHING, null);

export function isOpenDecision(item: Item): boolean {
  return item.open && item.kind !== "notice";
}

export function useOpenDecisions(): number {
  return useInfiniteQuery(inboxPages).data?.pages[0]?.decisions ?? 0;
}

export function useProjects(): Project[] {
  return useQuery(projectList).data ?? [];
}

/** The project's run that has not ended. */
export function useActiveRun(project: ProjectId): RunSummary | undefined {
  return useQuery(read("run/list", { project })).data?.find((run) => run.ended_at === null);
}

/** Running jobs are listed first, so one is enough to tell. */
export function useHasBackgroundJob(project: ProjectId): boolean {
  return useQuery(read("workload/list", { project, limit: 1 })).data?.[0]?.state === "running";
}
