// All that has happened to one task, oldest first: who has it and why, each step with its log, what was said and
// each version. How it stands now comes last, above the box in which the person writes to it.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { read } from "../../api/cache";
import type { Assignment, JobId, RunId, RunSummary, TaskId, TaskView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { FailureNote } from "../../components/FailureNote";
import { RefusedInline } from "../../components/Refused";
import { Status } from "../../components/Status";
import { taskLook } from "../../components/states";
import { Repository } from "../../state/chores";
import { go } from "../../state/navigation";
import { t } from "../../text/language";
import { Composer } from "./Composer";
import styles from "./Conversation.module.css";
import { entriesOf } from "./entries";
import { useNow } from "./jobs";
import { useSteering } from "./steering";
import { SprintContract } from "./Team";
import { Said, Step, Version } from "./Turns";
import { Verification } from "./Verification";

/** How many entries are shown at first, and how many more at each request. */
const PAGE = 60;

export function useConversation(run: RunId | null, task: TaskId | null) {
  return useQuery({
    ...read("task/conversation", { run: run ?? "", task: task ?? "" }),
    enabled: run !== null && task !== null,
    placeholderData: keepPreviousData,
  }).data;
}

export function Conversation({ run, task }: { run: RunSummary; task: TaskView }) {
  const conversation = useConversation(run.id, task.id);
  const steering = useSteering(run, task);
  const now = useNow([task]);
  const [count, setCount] = useState(PAGE);
  /** Until the person opens or shuts a step, the log that is open is the latest, unless its work was offered. */
  const [picked, setPicked] = useState<JobId | null>();
  const isOffered = ["proposed", "landing", "done"].includes(task.state);
  const open = picked === undefined && !isOffered ? task.jobs.at(-1)?.id : picked;
  const entries = entriesOf(task, conversation?.versions ?? []);
  const { question, account } = conversation ?? {};
  return (
    <Repository value={{ project: run.project, branch: run.branch }}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it */}
      <section className={styles.scroller} aria-label={t("Conversation")} tabIndex={0}>
        <div className={styles.entries}>
          <dl className={styles.workers}>
            <Worker duty={t("Builder")} assignment={task.builder} />
            <Worker duty={t("Reviewer")} assignment={task.reviewer} />
          </dl>
          {task.sprint && <SprintContract sprint={task.sprint} />}
          {entries.length > count && (
            <Button variant="quiet" onPress={() => setCount(count + PAGE)}>
              {t("Show earlier")}
            </Button>
          )}
          {entries.slice(-count).map(({ key, job, message, version }) => {
            if (message) return <Said key={key} from={t("{from} to {to}:", message)} text={message.text} />;
            if (version) return <Version key={key} version={version} />;
            const toggle = () => setPicked(job?.id === open ? null : job?.id);
            return job && <Step key={key} job={job} now={now} isOpen={job.id === open} onToggle={toggle} />;
          })}
          {task.failure && account && <Said from={t("The builder's last account:")} text={account} />}
          <Verification run={run.id} task={task} />
          {task.failure && <FailureNote failure={task.failure} onMended={steering.retry} />}
          <p className={styles.state} role="status">
            <Status {...taskLook(task)} /> <span className="muted">{task.waiting}</span>
          </p>
          {steering.error && <RefusedInline error={steering.error} />}
          <div className={styles.actions}>
            {question && !task.failure && (
              <Button onPress={() => go({ screen: "inbox", item: question })}>{t("See what it asks")}</Button>
            )}
            {steering.usual}
            {steering.otherWays}
          </div>
        </div>
      </section>
      <Composer run={run.id} task={task} isAsked={!!question} />
    </Repository>
  );
}

function Worker({ duty, assignment }: { duty: string; assignment: Assignment | null }) {
  return (
    assignment && (
      <>
        <dt className="muted">{duty}</dt>
        <dd>
          {assignment.worker}
          <p className="muted small">{assignment.why}</p>
        </dd>
      </>
    )
  );
}
