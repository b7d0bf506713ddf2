// How a job's state and its timeline's tones look.

import {
  CircleCheck,
  CircleDot,
  CirclePause,
  CircleSlash,
  CircleX,
  Hand,
  Info,
  PowerOff,
  TimerOff,
} from "lucide-react";
import type { BackgroundJobState, BackgroundJobView, Tone } from "../../api/protocol";
import type { Look } from "../../components/Status";
import { t, worded } from "../../text/language";

const STATES = worded(
  (): Record<BackgroundJobState, Look> => ({
    running: { icon: CircleDot, tone: "active", label: t("Running") },
    completed: { icon: CircleCheck, tone: "good", label: t("Finished") },
    failed: { icon: CircleX, tone: "bad", label: t("Failed") },
    cancelled: { icon: CircleSlash, tone: "plain", label: t("Stopped") },
    timed_out: { icon: TimerOff, tone: "bad", label: t("Timed out") },
    interrupted: { icon: PowerOff, tone: "bad", label: t("Interrupted") },
  }),
);

export function backgroundJobLook({ state, stalled }: BackgroundJobView): Look {
  return stalled ? { icon: CirclePause, tone: "warn", label: t("Stalled") } : STATES()[state];
}

export const wentWrong = (backgroundJob: BackgroundJobView) =>
  backgroundJobLook(backgroundJob).tone === "bad";

export const TONES: Record<Tone, Omit<Look, "label">> = {
  plain: { icon: Info, tone: "plain" },
  good: { icon: CircleCheck, tone: "good" },
  bad: { icon: CircleX, tone: "bad" },
  needs_you: { icon: Hand, tone: "warn" },
};
