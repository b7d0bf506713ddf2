// The work that is left, wave by wave, with its longest path and how long it would take.

import { ChevronsDownUp, ChevronsUpDown, Layers, Route, Workflow, ZoomIn, ZoomOut } from "lucide-react";
import { useMemo, useState } from "react";
import type { PlanGraph as Figures } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Diagram } from "../../components/diagram/Diagram";
import { Placeholder } from "../../components/Placeholder";
import { Status } from "../../components/Status";
import { estimate } from "../../text/format";
import { plural, t, useLocale } from "../../text/language";
import { type Dragging, useDragging } from "./dragging";
import { type Entry, isFinished, isLeftOut } from "./outline";
import styles from "./PlanDiagram.module.css";
import type { Selection } from "./selection";
import { lookOf, nowOf } from "./statuses";
import layout from "./Workbench.module.css";
import { wavesOf } from "./waves";

const CARD = { width: 200, height: 72 };
/** With a line for who has the task and what it waits for. */
const LIVE_CARD = { width: 232, height: 92 };
const ZOOMS = [0.4, 0.6, 0.8, 1, 1.25];

export function PlanDiagram({ selection }: { selection: Selection }) {
  const { file, outline, folded, fold, found, current, select } = selection;
  const locale = useLocale();
  // The waves have names.
  const { links, waves, longest } = useMemo(
    () => wavesOf(outline, file.graph, folded),
    [outline, file, folded, locale],
  );
  const onPath = useMemo(() => new Set(longest), [longest]);
  const matches = useMemo(() => found && new Set(found.flatMap((task) => [task, task.phase])), [found]);
  const dragging = useDragging(selection);
  const isLive = selection.run?.ended_at === null;
  const [step, setStep] = useState(ZOOMS.indexOf(1));

  if (links.length === 0) return <Placeholder icon={Workflow} title={t("This plan has no tasks yet")} />;
  const finished = outline.phases.filter(isFinished);
  const shut = finished.some((phase) => folded.has(phase));
  return (
    <div className={layout.view}>
      <Diagram
        label={t("Tasks by stage")}
        links={links}
        card={isLive ? LIVE_CARD : CARD}
        waves={waves}
        path={isLive ? undefined : longest}
        zoom={ZOOMS[step]}
        start={longest[0]}
        selected={current?.id}
        onSelect={(id) => select(outline.byId.get(id))}
      >
        {(id) => {
          const entry = outline.byId.get(id) as Entry;
          return (
            <Card
              entry={entry}
              selection={selection}
              dragging={dragging}
              isLive={isLive}
              onPath={onPath.has(id)}
              match={matches?.has(entry)}
            />
          );
        }}
      </Diagram>
      {dragging.label}
      <div className={`${layout.bar} ${styles.bar}`}>
        <Estimate figures={file.graph} longest={longest.length} />
        {finished.length > 0 && (
          <Button
            variant="quiet"
            icon={shut ? ChevronsUpDown : ChevronsDownUp}
            onPress={() => fold(finished, !shut)}
          >
            {shut ? t("Unfold finished") : t("Fold finished")}
          </Button>
        )}
        <Button
          variant="quiet"
          icon={ZoomOut}
          aria-label={t("Zoom out")}
          isDisabled={step === 0}
          onPress={() => setStep(step - 1)}
        />
        <Button
          variant="quiet"
          icon={ZoomIn}
          aria-label={t("Zoom in")}
          isDisabled={step === ZOOMS.length - 1}
          onPress={() => setStep(step + 1)}
        />
      </div>
    </div>
  );
}

interface CardProps {
  entry: Entry;
  selection: Selection;
  dragging: Dragging;
  isLive: boolean;
  onPath: boolean;
  /** Absent while nothing is searched for. */
  match?: boolean;
}

function Card({ entry, selection, dragging, isLive, onPath, match }: CardProps) {
  return (
    <div
      className={styles.card}
      data-match={match}
      title={entry.title}
      {...dragging.target(entry)}
      onPointerDown={dragging.pickUp(entry, true)}
    >
      <p className={styles.title}>
        {entry.kind === "task" && entry.task.id && <span className="muted">{entry.task.id} </span>}
        {entry.title}
      </p>
      <div className={styles.line}>
        {entry.kind === "task" ? (
          <Status {...lookOf(entry, selection.progress)} />
        ) : (
          <Status
            icon={Layers}
            tone="good"
            label={plural(
              entry.tasks.filter((task) => !isLeftOut(task)).length,
              "{count} task finished",
              "{count} tasks finished",
            )}
          />
        )}
        {entry.kind === "task" && entry.task.minutes !== null && estimate(entry.task.minutes)}
        {onPath && (
          <Route className={styles.route} data-tone="warn" role="img" aria-label={t("On the longest path")} />
        )}
      </div>
      {isLive && (
        <p className={`${styles.now} truncate muted small`}>
          {entry.kind === "task" && nowOf(entry, selection.live)}
        </p>
      )}
    </div>
  );
}

function Estimate({ figures, longest }: { figures: Figures; longest: number }) {
  const { sequential_minutes, parallel_minutes, unestimated, assumed_minutes } = figures;
  if (sequential_minutes === 0) {
    const finished = figures.nodes.every(({ wave }) => wave === 0);
    return (
      <p className={styles.estimate}>{finished ? t("Every task is finished.") : t("No task can start.")}</p>
    );
  }
  return (
    <div className={styles.estimate}>
      <p>
        <strong>
          {t("{sequential} one at a time, {parallel} side by side", {
            sequential: estimate(sequential_minutes),
            parallel: estimate(parallel_minutes),
          })}
        </strong>
      </p>
      <p className="muted small">
        <Route data-tone="warn" />{" "}
        {plural(longest, "Longest path: {count} task.", "Longest path: {count} tasks.")}{" "}
        {unestimated > 0 &&
          t("Assumes {time} where a task has no estimate.", { time: estimate(assumed_minutes) })}
      </p>
    </div>
  );
}
