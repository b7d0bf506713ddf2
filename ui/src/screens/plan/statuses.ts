// How a plan's task looks: by its status, or by its state in a run where that says more.

import { useQuery } from "@tanstack/react-query";
import { Ban, Circle, CircleCheck, CircleDot, CircleHelp, CircleSlash } from "lucide-react";
import { useMemo } from "react";
import { read } from "../../api/cache";
import type { PlanStatus, ProjectId, TaskId, TaskProgress, TaskView } from "../../api/protocol";
import type { Look } from "../../components/Status";
import { taskLook } from "../../components/states";
import { t, worded } from "../../text/language";
import { isLeftOut, type TaskEntry } from "./outline";

export const STATUSES = worded(
  (): Record<PlanStatus, Look> => ({
    todo: { icon: Circle, tone: "plain", label: t("To do") },
    wip: { icon: CircleDot, tone: "active", label: t("In progress") },
    done: { icon: CircleCheck, tone: "good", label: t("Done") },
    blocked: { icon: Ban, tone: "bad", label: t("Blocked") },
    dropped: { icon: CircleSlash, tone: "plain", label: t("Dropped") },
    unknown: { icon: CircleHelp, tone: "warn", label: t("Unknown") },
  }),
);

/** By the keys of the plan's tasks. */
export type Progress = Map<string, TaskProgress>;

export function useProgress(project: ProjectId, plan: string): Progress {
  const { data } = useQuery(read("plan/progress", { project, plan }));
  return useMemo(() => new Map(data?.map((progress) => [progress.task, progress])), [data]);
}

/** What a run says of a task holds only while the plan still has that task to do, in the same words. */
export function progressOf({ task, finished }: TaskEntry, progress: Progress): TaskProgress | undefined {
  const found = progress.get(task.key);
  return !finished && found?.title === task.title ? found : undefined;
}

export function lookOf(entry: TaskEntry, progress: Progress): Look {
  const inRun = progressOf(entry, progress);
  if (inRun) return taskLook(inRun);
  return isLeftOut(entry)
    ? { ...STATUSES().dropped, label: t("Left out|task") }
    : STATUSES()[entry.task.status];
}

/** Who has a task in the latest run, and what it waits for or why it stopped. */
export function nowOf({ task, finished }: TaskEntry, live: Map<TaskId, TaskView>): string {
  const own = live.get(task.key);
  if (finished || own?.title !== task.title) return "";
  return [own.failure?.message ?? own.waiting, own.builder?.worker].filter(Boolean).join(" · ");
}
