// The project's plan, with Run as the one primary button.

import { ListTodo, Play, Plus } from "lucide-react";
import { useState } from "react";
import { useCall } from "../../api/cache";
import { useActiveRun } from "../../api/lists";
import type { Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Overlay";
import { Loading, Placeholder } from "../../components/Placeholder";
import { Refused, RefusedInline } from "../../components/Refused";
import { Notices, Screen } from "../../components/Screen";
import { keysUnder } from "../../state/drafts";
import { goToRun } from "../../state/navigation";
import { choosePlan } from "../../state/openPlan";
import { useRunOptions } from "../../state/runOptions";
import { t } from "../../text/language";

import { editorOf } from "./editor";
import { usePlanFile } from "./file";
import { PendingDraft } from "./PendingDraft";
import { PlanPicker } from "./PlanPicker";
import { RunOptionsButton } from "./RunOptions";
import { Workbench } from "./Workbench";

export function PlanScreen({ project }: { project: Project }) {
  const { query, chosen } = usePlanFile(project);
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

  const action = active ? (
    <Button onPress={() => goToRun(active)}>{t("Show the run")}</Button>
  ) : (
    file && (
      <>
        <RunOptionsButton project={project.id} />
        <Button variant="primary" icon={Play} isPending={start.isPending} onPress={run}>
          {options.reviewer_only ? t("Review|the button") : t("Run")}
        </Button>
      </>
    )
  );
  const path = file?.path ?? chosen;
  const missing = query.error?.code === "plan_missing";
  return (
    <Screen
      title={t("Plan")}
      detail={(path || (query.isError && !missing)) && <PlanPicker project={project} path={path} />}
      actions={action}
    >
      <Notices>
        {start.error && <RefusedInline error={start.error} onRetry={run} />}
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
      {file && editor && <Workbench key={editor.key} editor={editor} file={file} />}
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
    </Screen>
  );
}

function NoPlan({ project }: { project: Project }) {
  const create = useCall("plan/create");
  const action = (
    <Button
      variant="primary"
      icon={Plus}
      isPending={create.isPending}
      onPress={() => create.mutate({ project: project.id, name: null })}
    >
      {t("New plan")}
    </Button>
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
