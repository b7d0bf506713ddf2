// One task of a run: who has it and why, its rounds, and the transcript of one job. Until the person picks a
// job, that is the latest.

import { CircleCheck, CircleDot, CircleX, X } from "lucide-react";
import { useState } from "react";
import type { Assignment, JobId, JobView, RunSummary, TaskView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { FailureNote } from "../../components/FailureNote";
import { RefusedInline } from "../../components/Refused";
import { Status } from "../../components/Status";
import { taskLook } from "../../components/states";
import { Transcript } from "../../components/Transcript";
import { VirtualList } from "../../components/VirtualList";
import { ACTIVITIES, activityOf, endOf, useNow } from "../../features/tasks/jobs";
import { useSteering } from "../../features/tasks/steering";
import { Verification } from "../../features/tasks/Verification";
import { go } from "../../state/navigation";
import { duration, shortCommit, taskNumber } from "../../text/format";
import { t } from "../../text/language";
import styles from "./TaskPanel.module.css";
import { Messages, SprintContract } from "./Team";

export function TaskPanel({ run, task, onClose }: { run: RunSummary; task: TaskView; onClose: () => void }) {
  const [picked, setPicked] = useState<JobId>();
  const steering = useSteering(run, task);
  const now = useNow([task]);
  const job = task.jobs.find(({ id }) => id === picked) ?? task.jobs.at(-1);
  const { item } = task;
  return (
    <aside className={styles.panel} aria-label={t("Task {task}", { task: taskNumber(task.id) })}>
      <div className={styles.about}>
        <div className={styles.line}>
          <h2>
            <span className={styles.id}>{task.id}</span> {task.title}
          </h2>
          <Button variant="quiet" icon={X} aria-label={t("Close the task")} onPress={onClose} />
        </div>
        <div className={styles.line}>
          <span className={styles.state}>
            <Status {...taskLook(task)} />
            {task.commit && <code className="muted">{shortCommit(task.commit)}</code>}
          </span>
          {item && <Button onPress={() => go({ screen: "inbox", item })}>{t("Show the change")}</Button>}
        </div>
        {task.waiting && <p>{task.waiting}</p>}
        {task.failure && <FailureNote failure={task.failure} onMended={steering.retry} />}
        {steering.error && <RefusedInline error={steering.error} />}
        <div className={styles.actions}>
          {steering.usual}
          {steering.otherWays}
        </div>
        <dl className={styles.workers}>
          <Worker duty={t("Builder")} assignment={task.builder} />
          <Worker duty={t("Reviewer")} assignment={task.reviewer} />
        </dl>
        {task.sprint && <SprintContract sprint={task.sprint} />}
        <Messages messages={task.messages} />
        <Verification run={run.id} task={task} />
      </div>
      {job && (
        <>
          <div className={styles.rounds}>
            <VirtualList
              label={t("Rounds")}
              rows={task.jobs}
              rowKey={({ id }) => id}
              rowHeight={28}
              heading={({ round }) => t("Round {round}", { round })}
              current={job.id}
              onMove={({ id }) => setPicked(id)}
            >
              {(job) => <JobRow job={job} now={now} />}
            </VirtualList>
          </div>
          <div className={styles.transcript}>
            <Transcript job={job.id} label={t("Transcript")} />
          </div>
        </>
      )}
    </aside>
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

function JobRow({ job, now }: { job: JobView; now: number }) {
  const { ended } = job;
  const [Icon, tone, label] = !ended
    ? [CircleDot, "active", t("Under way")]
    : ended.ok
      ? [CircleCheck, "good", t("Succeeded")]
      : [CircleX, "bad", t("Did not succeed")];
  const note = ended?.note ?? job.worker ?? undefined;
  return (
    <>
      <Icon data-tone={tone} role="img" aria-label={label} />
      <span className={styles.fixed}>{ACTIVITIES()[activityOf(job.kind)]}</span>
      <span className={`${styles.note} truncate`} title={note}>
        {note}
      </span>
      <span className={`${styles.fixed} muted small`}>{duration(endOf(job, now) - job.started_at)}</span>
    </>
  );
}
