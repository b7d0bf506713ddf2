// Where a run's time went: each task's jobs on one time axis, and the total for each kind of work.

import type { TaskView } from "../../../api/protocol";
import { taskLook } from "../../../components/states";
import { VirtualList } from "../../../components/VirtualList";
import { ACTIVITIES, type Activity, activityOf, endOf, useNow } from "../../../features/tasks/jobs";
import { duration } from "../../../text/format";
import { t } from "../../../text/language";
import type { TasksProps } from "./RunDiagram";
import styles from "./Timeline.module.css";

export function Timeline({ tasks, selected, onSelect }: TasksProps) {
  const now = useNow(tasks);
  const totals = new Map<Activity, number>();
  let [start, end] = [Number.POSITIVE_INFINITY, 0];
  for (const job of tasks.flatMap(({ jobs }) => jobs)) {
    const activity = activityOf(job.kind);
    totals.set(activity, (totals.get(activity) ?? 0) + endOf(job, now) - job.started_at);
    [start, end] = [Math.min(start, job.started_at), Math.max(end, endOf(job, now))];
  }
  const span = Math.max(end - start, 1);
  const percent = (ms: number) => `${(100 * ms) / span}%`;

  const lane = (task: TaskView) => {
    const { icon: Icon, tone, label } = taskLook(task);
    const spent = task.jobs.reduce((total, job) => total + endOf(job, now) - job.started_at, 0);
    return (
      <>
        <span className={styles.name}>
          <Icon data-tone={tone} role="img" aria-label={label} />
          <span className="muted">{task.id}</span>
          <span className="truncate">{task.title}</span>
        </span>
        <span className={styles.lane}>
          {task.jobs.map((job) => {
            const [activity, took] = [activityOf(job.kind), endOf(job, now) - job.started_at];
            return (
              <span
                key={job.id}
                className={styles.bar}
                style={{ left: percent(job.started_at - start), width: percent(took) }}
                data-activity={activity}
                role="img"
                title={`${ACTIVITIES()[activity]}, ${duration(took)}`}
              />
            );
          })}
        </span>
        <span className={styles.spent}>{task.jobs.length > 0 && duration(spent)}</span>
      </>
    );
  };

  return (
    <div className={styles.timeline}>
      <div className={styles.legend}>
        {[...totals].map(([activity, ms]) => (
          <span key={activity} className={styles.total}>
            <span className={styles.swatch} data-activity={activity} />
            {ACTIVITIES()[activity]} <span className="muted">{duration(ms)}</span>
          </span>
        ))}
        <span className={styles.span}>
          {totals.size === 0
            ? t("No work has started yet.")
            : t("{time} from first to last. Gaps are waiting.", { time: duration(span) })}
        </span>
      </div>
      <VirtualList
        main
        label={t("Timeline")}
        rows={tasks}
        rowKey={({ id }) => id}
        rowHeight={32}
        current={selected}
        onMove={({ id }) => onSelect(id)}
      >
        {lane}
      </VirtualList>
    </div>
  );
}
