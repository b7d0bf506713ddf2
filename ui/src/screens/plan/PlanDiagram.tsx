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
import { type Entry, isFinished, isLeftOut } from "./outline";
import styles from "./PlanDiagram.module.css";
import type { Selection } from "./selection";
import { lookOf, type Progress } from "./statuses";
import layout from "./Workbench.module.css";
import { wavesOf } from "./waves";

const CARD = { width: 200, height: 72 };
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
  const [step, setStep] = useState(ZOOMS.indexOf(1));

  if (links.length === 0) return <Placeholder icon={Workflow} title={t("This plan has no tasks yet")} />;
  const finished = outline.phases.filter(isFinished);
  const shut = finished.some((phase) => folded.has(phase));
  return (
    <div className={layout.view}>
      <Diagram
        label={t("Tasks by wave")}
        links={links}
        card={CARD}
        waves={waves}
        path={longest}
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
              progress={selection.progress}
              onPath={onPath.has(id)}
              match={matches?.has(entry)}
            />
          );
        }}
      </Diagram>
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
  progress: Progress;
  onPath: boolean;
  /** Absent while nothing is searched for. */
  match?: boolean;
}

function Card({ entry, progress, onPath, match }: CardProps) {
  return (
    <div className={styles.card} data-match={match} title={entry.title}>
      <p className={styles.title}>
        {entry.kind === "task" && entry.task.id && <span className="muted">{entry.task.id} </span>}
        {entry.title}
      </p>
      <div className={styles.line}>
        {entry.kind === "task" ? (
          <Status {...lookOf(entry, progress)} />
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
