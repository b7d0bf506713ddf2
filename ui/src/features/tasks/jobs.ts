// Jobs as people meet them: what each was for, and how long it has taken.

import { useEffect, useState } from "react";
import type { JobKind, JobView, Role, TaskView } from "../../api/protocol";
import { t, worded } from "../../text/language";

export type Activity = Role | "check" | "hook" | "evidence" | "landing";

export const ACTIVITIES = worded(
  (): Record<Activity, string> => ({
    planner: t("Planning"),
    advisor: t("Advice"),
    builder: t("Building"),
    check: t("Checks"),
    hook: t("Hook"),
    evidence: t("Evidence"),
    reviewer: t("Review"),
    evaluator: t("Scoring"),
    observer: t("Watching"),
    landing: t("Landing"),
  }),
);

export const activityOf = (kind: JobKind): Activity => (kind.type === "turn" ? kind.role : kind.type);

export const endOf = (job: JobView, now: number) => job.ended?.at ?? Math.max(now, job.started_at);

/** The time, once a second for as long as one of these tasks has a job under way. */
export function useNow(tasks: TaskView[]): number {
  const ticking = tasks.some(({ jobs }) => jobs.some(({ ended }) => !ended));
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [ticking]);
  return now;
}
