// How each state of a run, a task and an Inbox item looks, so that it looks the same everywhere.

import {
  Ban,
  Bell,
  Check,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleSlash,
  CircleX,
  Eye,
  FileCheck,
  FileDiff,
  GitMerge,
  Hammer,
  Hand,
  ListChecks,
  ListPlus,
  MessageCircleQuestion,
  NotebookPen,
  ShieldQuestion,
  SquareTerminal,
  Undo2,
  Wrench,
} from "lucide-react";
import type {
  Item,
  ItemKind,
  Pause,
  RunState,
  RunSummary,
  SetAside,
  TaskState,
  TaskView,
} from "../api/protocol";
import { t, worded } from "../text/language";
import type { Look } from "./Status";

const RUN_STATES = worded(
  (): Record<RunState, Look> => ({
    running: { icon: CircleDot, tone: "active", label: t("Running") },
    waiting: { icon: Hand, tone: "warn", label: t("Waiting for you") },
    succeeded: { icon: CircleCheck, tone: "good", label: t("Finished") },
    partial: { icon: CircleAlert, tone: "warn", label: t("Partly done") },
    failed: { icon: CircleX, tone: "bad", label: t("Failed") },
    cancelled: { icon: CircleSlash, tone: "plain", label: t("Cancelled") },
  }),
);

export function runLook({ state, stopped, ended_at }: RunSummary): Look {
  return stopped && ended_at === null
    ? { icon: CirclePause, tone: "plain", label: t("Stopped") }
    : RUN_STATES()[state];
}

const TASK_STATES = worded(
  (): Record<TaskState, Look> => ({
    pending: { icon: CircleDashed, tone: "plain", label: t("Not started") },
    planning: { icon: NotebookPen, tone: "active", label: t("Planning|under way") },
    working: { icon: Hammer, tone: "active", label: t("Building|under way") },
    checking: { icon: ListChecks, tone: "active", label: t("Checking") },
    reviewing: { icon: Eye, tone: "active", label: t("In review") },
    proposed: { icon: Hand, tone: "warn", label: t("Proposed") },
    landing: { icon: GitMerge, tone: "active", label: t("Landing|under way") },
    done: { icon: CircleCheck, tone: "good", label: t("Done") },
    blocked: { icon: Ban, tone: "bad", label: t("Blocked") },
    rejected: { icon: CircleX, tone: "plain", label: t("Rejected") },
    cancelled: { icon: CircleSlash, tone: "plain", label: t("Cancelled") },
  }),
);

const PAUSES = worded(
  (): Record<Pause, Look> => ({
    stopped: { icon: CirclePause, tone: "plain", label: t("Stopped") },
    needs_you: { icon: Hand, tone: "warn", label: t("Waiting for you") },
    waiting: { icon: CirclePause, tone: "plain", label: t("Paused") },
    undone: { icon: Undo2, tone: "plain", label: t("Undone") },
  }),
);

export function taskLook({ state, pause }: Pick<TaskView, "state" | "pause">): Look {
  return pause ? PAUSES()[pause] : TASK_STATES()[state];
}

const OPEN_ITEMS = worded(
  (): Record<ItemKind, Look> => ({
    consent: { icon: ShieldQuestion, tone: "warn", label: t("Consent") },
    proposal: { icon: FileDiff, tone: "active", label: t("Change") },
    question: { icon: CircleAlert, tone: "bad", label: t("Problem") },
    notice: { icon: Bell, tone: "active", label: t("Update|news in the Inbox") },
  }),
);

/** Questions that are no problem. */
const ASKS = worded(
  (): Record<string, Look> => ({
    "task.question": { icon: MessageCircleQuestion, tone: "warn", label: t("Question") },
    "task.decision": { icon: MessageCircleQuestion, tone: "warn", label: t("Question") },
    "contract.proposed": { icon: FileCheck, tone: "warn", label: t("Agreement") },
    "review.findings": { icon: MessageCircleQuestion, tone: "warn", label: t("Findings") },
    "plan.drafted": { icon: ListPlus, tone: "warn", label: t("Drafted tasks") },
    "commands.proposed": { icon: SquareTerminal, tone: "warn", label: t("Proposed commands") },
    "files.needed": { icon: ShieldQuestion, tone: "warn", label: t("Question") },
    "pull_request.feedback": { icon: Wrench, tone: "warn", label: t("Proposed fix") },
    "fix.proposed": { icon: Wrench, tone: "warn", label: t("Proposed fix") },
  }),
);

const BY_TYPE = worded(
  (): Record<string, Look> => ({
    "task.completed": { icon: CircleCheck, tone: "good", label: t("Finished") },
    "task.failed": { icon: CircleX, tone: "bad", label: t("Failed") },
    "task.timed_out": { icon: CircleX, tone: "bad", label: t("Timed out") },
    "task.interrupted": { icon: CircleX, tone: "bad", label: t("Interrupted") },
  }),
);

const SET_ASIDE = worded(
  (): Record<SetAside, Look> => ({
    rejected: { icon: CircleX, tone: "plain", label: t("Rejected") },
    withdrawn: { icon: CircleSlash, tone: "plain", label: t("No longer on offer") },
    undone: { icon: Undo2, tone: "plain", label: t("Undone") },
  }),
);

export function itemLook(item: Item): Look {
  if (item.set_aside) return SET_ASIDE()[item.set_aside];
  const ending = item.open && (item.workload ? BY_TYPE() : ASKS())[item.type];
  if (ending) return ending;
  return item.open ? OPEN_ITEMS()[item.kind] : { icon: Check, tone: "plain", label: t("Settled") };
}
