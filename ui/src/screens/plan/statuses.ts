// How each status of a plan looks.

import { Ban, Circle, CircleCheck, CircleDot, CircleHelp, CircleSlash } from "lucide-react";
import type { PlanStatus } from "../../api/protocol";
import type { Look } from "../../components/Status";
import { t, worded } from "../../text/language";
import { isLeftOut, type TaskEntry } from "./outline";

export const STATUSES: Record<PlanStatus, Look> = worded(() => ({
  todo: { icon: Circle, tone: "plain", label: t("To do") },
  wip: { icon: CircleDot, tone: "active", label: t("In progress") },
  done: { icon: CircleCheck, tone: "good", label: t("Done") },
  blocked: { icon: Ban, tone: "bad", label: t("Blocked") },
  dropped: { icon: CircleSlash, tone: "plain", label: t("Dropped") },
  unknown: { icon: CircleHelp, tone: "warn", label: t("Unknown") },
}));

export function lookOf(entry: TaskEntry): Look {
  return isLeftOut(entry) ? { ...STATUSES.dropped, label: t("Left out|task") } : STATUSES[entry.task.status];
}
