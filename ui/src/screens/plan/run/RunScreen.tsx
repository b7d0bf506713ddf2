// A run that the open plan does not show: an earlier one, or one whose tasks came from elsewhere.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { liveRun } from "../../../api/events";
import type { Project, RunId, RunView, TaskId } from "../../../api/protocol";
import { useKey } from "../../../components/keys";
import { Loaded, RefusedInline } from "../../../components/Refused";
import { Notices } from "../../../components/Screen";
import { Segments } from "../../../components/Segments";
import { Status } from "../../../components/Status";
import { runLook } from "../../../components/states";
import { go } from "../../../state/navigation";
import { dateAndTime } from "../../../text/format";
import { t } from "../../../text/language";
import { Bench, Panes, Tools, View } from "../Layout";
import { PlanFrame } from "../PlanFrame";
import { useRunControls } from "./controls";
import { RunDiagram } from "./RunDiagram";
import { RunNotices } from "./RunNotices";
import { TrialStatus } from "./RunTrial";
import { TaskPanel } from "./TaskPanel";
import { NextSteps, RunPage, type RunViewName, useRunViews } from "./views";

interface Props<R> {
  project: Project;
  run: R;
  task?: TaskId;
  /** Opens on the report. */
  report?: boolean;
}

export function RunScreen(props: Props<RunId>) {
  return <Loaded query={useQuery(liveRun(props.run))}>{(view) => <Run {...props} run={view} />}</Loaded>;
}

function Run({ project, run, task: selected, report }: Props<RunView>) {
  const { summary, tasks } = run;
  const [view, setView] = useState<RunViewName | "diagram">(report ? "report" : "diagram");
  const views = { diagram: t("Diagram"), ...useRunViews(run) };
  const controls = useRunControls(run);
  const select = (task?: TaskId) => go({ screen: "runs", run: summary.id, task });
  useKey("Escape", () => select(undefined), selected !== undefined);
  const task =
    view === "diagram" || view === "timeline" ? tasks.find(({ id }) => id === selected) : undefined;
  return (
    <PlanFrame
      project={project}
      name={`${dateAndTime(summary.started_at)} · ${summary.plan}`}
      status={<Status {...runLook(summary)} />}
      actions={controls.buttons}
    >
      <Notices>
        {controls.error && <RefusedInline error={controls.error} />}
        <RunNotices run={run} />
      </Notices>
      <Bench>
        <Tools>
          <Segments
            label={t("View")}
            choices={views as Record<typeof view, string>}
            value={view}
            onChange={setView}
          />
          {summary.trial && <TrialStatus trial={summary.trial} />}
          <NextSteps run={run} />
        </Tools>
        <Panes>
          <View>
            {view === "diagram" ? (
              <RunDiagram tasks={tasks} selected={selected} onSelect={select} />
            ) : (
              <RunPage run={run} view={view} selected={selected} onSelect={select} />
            )}
          </View>
          {task && <TaskPanel key={task.id} run={summary} task={task} onClose={() => select(undefined)} />}
        </Panes>
      </Bench>
    </PlanFrame>
  );
}
