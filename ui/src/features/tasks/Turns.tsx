// The three kinds of entry in a task's conversation.

import { ChevronDown, ChevronRight, CircleCheck, CircleDot, CircleStop, CircleX } from "lucide-react";
import { Button as Pressable } from "react-aria-components";
import type { JobView, TaskVersion } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Message } from "../../components/Message";
import type { Look } from "../../components/Status";
import { Transcript } from "../../components/Transcript";
import { Well } from "../../components/Well";
import { go } from "../../state/navigation";
import { duration } from "../../text/format";
import { t } from "../../text/language";
import styles from "./Conversation.module.css";
import { ACTIVITIES, activityOf, endOf } from "./jobs";

function lookOf({ ended }: JobView): Look {
  if (!ended) return { icon: CircleDot, tone: "active", label: t("Under way") };
  if (ended.stopped) return { icon: CircleStop, tone: "plain", label: t("Stopped") };
  return ended.ok
    ? { icon: CircleCheck, tone: "good", label: t("Succeeded") }
    : { icon: CircleX, tone: "bad", label: t("Did not succeed") };
}

interface StepProps {
  job: JobView;
  now: number;
  isOpen: boolean;
  onToggle: () => void;
}

export function Step({ job, now, isOpen, onToggle }: StepProps) {
  const { icon: Icon, tone, label } = lookOf(job);
  const note = job.ended?.note ?? job.worker ?? undefined;
  return (
    <div>
      <Pressable className={styles.step} aria-expanded={isOpen} onPress={onToggle}>
        <Icon data-tone={tone} role="img" aria-label={label} />
        <span>{ACTIVITIES()[activityOf(job.kind)]}</span>
        <span className={`${styles.note} truncate`} title={note}>
          {note}
        </span>
        <span className="muted small">{duration(endOf(job, now) - job.started_at)}</span>
        {isOpen ? <ChevronDown className="muted" /> : <ChevronRight className="muted" />}
      </Pressable>
      {isOpen && (
        <Well>
          <Transcript job={job.id} label={t("Transcript")} />
        </Well>
      )}
    </div>
  );
}

export function Said({ from, text }: { from: string; text: string }) {
  return (
    <div className={styles.said}>
      <p className="muted small">{from}</p>
      <Message text={text.trim()} />
    </div>
  );
}

export function Version({ version: { item, number, summary, standing } }: { version: TaskVersion }) {
  return (
    <div className={styles.version}>
      <div className={styles.line}>
        <strong>{t("Version {number}", { number })}</strong>
        <span className={`${styles.note} truncate small`} title={standing}>
          {standing}
        </span>
        <Button onPress={() => go({ screen: "inbox", item })}>{t("Show the change")}</Button>
      </div>
      <Message text={summary} />
    </div>
  );
}
