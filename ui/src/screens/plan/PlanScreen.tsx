// One screen for the plan, its run, earlier runs and task graphs. The plan's latest run is shown in the plan
// itself; any other run, which the file no longer or never described, is shown by its own tasks.

import { useQuery } from "@tanstack/react-query";
import { ListTodo, MessageSquare, Play, Plus } from "lucide-react";
import { useState } from "react";
import { read, useCall } from "../../api/cache";
import { liveRun } from "../../api/events";
import { useActiveRun } from "../../api/lists";
import type { Project, RunSummary } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Overlay";
import { Loading, Placeholder } from "../../components/Placeholder";
import { Refused, RefusedInline } from "../../components/Refused";
import { Notices } from "../../components/Screen";
import { Status } from "../../components/Status";
import { runLook } from "../../components/states";
import { ImportButton } from "../../features/forges/ImportIssues";
import { keysUnder } from "../../state/drafts";
import { go, goToRun, type PlanPlace } from "../../state/navigation";
import { choosePlan } from "../../state/openPlan";
import { useRunOptions } from "../../state/runOptions";
import { t } from "../../text/language";

import { editorOf } from "./editor";
import { usePlanFile } from "./file";
import { GraphScreen } from "./graph/GraphScreen";
import { PendingDraft } from "./PendingDraft";
import { PlanFrame } from "./PlanFrame";
import { RunOptionsButton } from "./RunOptions";
import { useRunControls } from "./run/controls";
import { RunList } from "./run/RunList";
import { RunNotices } from "./run/RunNotices";
import { RunScreen } from "./run/RunScreen";
import { Workbench } from "./Workbench";

export function PlanScreen({ project, place }: { project: Project; place: PlanPlace }) {
  const plan = usePlanFile(project);
  const runs = useQuery(read("run/list", { project: project.id }));
  const path = plan.query.isError ? undefined : plan.query.data?.path;
  const latest = runs.data?.find((run) => run.plan === path);

  if (place.screen === "graph") return <GraphScreen project={project} />;
  if (place.screen === "runs") {
    const { run, task, report } = place;
    if (run === undefined) return <RunList project={project} />;
    if (plan.query.isPending || runs.isPending) return <Loading />;
    if (run !== latest?.id)
      return <RunScreen key={run} project={project} run={run} task={task} report={report} />;
  }
  return <OpenPlan project={project} plan={plan} latest={latest} place={place} />;
}

interface Props {
  project: Project;
  plan: ReturnType<typeof usePlanFile>;
  /** The plan's latest run. */
  latest?: RunSummary;
  place: PlanPlace;
}

function OpenPlan({ project, plan: { query, chosen }, latest, place }: Props) {
  const live = useQuery({ ...liveRun(latest?.id ?? ""), enabled: latest !== undefined }).data;
  const controls = useRunControls(live);
  const file = query.isError ? undefined : query.data;
  const editor = file && editorOf(project, file);
  const active = useActiveRun(project.id);
  const options = useRunOptions(project.id);
  const start = useCall("run/start");
  const [warning, setWarning] = useState(false);
  const runAsSaved = () =>
    start.mutate(
      { project: project.id, options: { ...options, plan: file?.path ?? null } },
      { onSuccess: ({ summary }) => goToRun(summary) },
    );
  const run = async () => {
    // Pressing Run takes focus from a field, which saves it.
    await editor?.settled();
    if (editor && keysUnder(editor.drafts).length > 0) setWarning(true);
    else runAsSaved();
  };

  const action = active
    ? active.id !== latest?.id && <Button onPress={() => goToRun(active)}>{t("Show the run")}</Button>
    : file && (
        <>
          <RunOptionsButton project={project.id} />
          <Button variant="primary" icon={Play} isPending={start.isPending} onPress={run}>
            {options.reviewer_only ? t("Review|the button") : t("Run")}
          </Button>
        </>
      );
  const path = file?.path ?? chosen;
  const missing = query.error?.code === "plan_missing";
  return (
    <PlanFrame
      project={project}
      path={path}
      status={live && <Status {...runLook(live.summary)} />}
      actions={
        <>
          {!active && <ImportButton project={project.id} plan={file?.path ?? null} />}
          {controls.buttons}
          {action}
        </>
      }
    >
      <Notices>
        {start.error && <RefusedInline error={start.error} onRetry={run} />}
        {controls.error && <RefusedInline error={controls.error} />}
        {live && <RunNotices run={live} />}
        <PendingDraft project={project.id} />
      </Notices>
      {query.isPending && <Loading />}
      {missing && !chosen && <NoPlan project={project} />}
      {query.error && missing && chosen && (
        <Refused
          error={query.error}
          action={
            <Button onPress={() => choosePlan(project, undefined)}>{t("Open the project's plan")}</Button>
          }
        />
      )}
      {query.error && !missing && <Refused error={query.error} onRetry={query.refetch} />}
      {file && editor && <Workbench key={editor.key} editor={editor} file={file} run={live} place={place} />}
      {warning && (
        <Confirm
          label={t("Some of your typing is not saved")}
          yes={t("Run without it")}
          no={t("Go back")}
          onConfirm={runAsSaved}
          onClose={() => setWarning(false)}
        >
          {t("A run takes the plan as it is saved. Go back and save your typing to have it count.")}
        </Confirm>
      )}
    </PlanFrame>
  );
}

function NoPlan({ project }: { project: Project }) {
  const create = useCall("plan/create");
  const problem = useQuery(read("project/read", { project: project.id })).data?.problem;
  if (problem?.code === "not_a_repository") return <Refused error={{ ...problem, hint: null }} />;
  const action = (
    <>
      <Button variant="primary" icon={MessageSquare} onPress={() => go({ screen: "ask" })}>
        {t("Say what you want")}
      </Button>
      <Button
        icon={Plus}
        isPending={create.isPending}
        onPress={() => create.mutate({ project: project.id, name: null })}
      >
        {t("New plan")}
      </Button>
    </>
  );
  return (
    <Placeholder icon={ListTodo} title={t("There is no plan yet")} action={action}>
      <p className="muted">
        {t("A plan lists the tasks for the agents. It is kept in the project as Plans.md.")}
      </p>
      {create.error && <RefusedInline error={create.error} />}
    </Placeholder>
  );
}
