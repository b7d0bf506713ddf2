// A run's tasks and what builds on what.

import { Eye, Hammer } from "lucide-react";
import { memo, useMemo } from "react";
import type { TaskId, TaskView } from "../../../api/protocol";
import { Diagram } from "../../../components/diagram/Diagram";
import { Status } from "../../../components/Status";
import { taskLook } from "../../../components/states";
import { taskNumber } from "../../../text/format";
import { t, useLocale } from "../../../text/language";
import styles from "./RunDiagram.module.css";

const CARD = { width: 248, height: 108 };

export interface TasksProps {
  tasks: TaskView[];
  selected?: TaskId;
  onSelect: (task: TaskId) => void;
}

export function RunDiagram({ tasks, selected, onSelect }: TasksProps) {
  const byId = useMemo(() => new Map(tasks.map((task) => [task.id, task])), [tasks]);
  return (
    <Diagram label={t("Tasks of the run")} links={tasks} card={CARD} selected={selected} onSelect={onSelect}>
      {(id) => <Card task={byId.get(id) as TaskView} />}
    </Diagram>
  );
}

const Card = memo(function Card({ task }: { task: TaskView }) {
  useLocale();
  const look = taskLook(task);
  const note = task.failure?.message ?? task.waiting;
  return (
    <>
      <div className={styles.line}>
        <span className={styles.id}>{taskNumber(task.id)}</span>
        <strong className="truncate" title={task.title}>
          {task.title}
        </strong>
      </div>
      <div className={`${styles.line} small`}>
        <Status {...look} />
        {task.round > 1 && <span className="muted">{t("round {round}", { round: task.round })}</span>}
      </div>
      <div className={styles.facts}>
        {note && (
          <p className={styles.note} title={note} data-lines={task.builder ? 1 : 3}>
            {note}
          </p>
        )}
        {task.builder && (
          <p className={styles.line}>
            <Hammer role="img" aria-label={t("Built by")} />
            <span className="truncate">{task.builder.worker}</span>
          </p>
        )}
        {task.reviewer && (
          <p className={styles.line}>
            <Eye role="img" aria-label={t("Reviewed by")} />
            <span className="truncate">{task.reviewer.worker}</span>
          </p>
        )}
      </div>
    </>
  );
});
