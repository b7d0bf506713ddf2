// What a project's next run takes on, who builds, where it lands and who approves. The button spells out any
// choice that is not the default.

import { useQuery } from "@tanstack/react-query";
import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { read } from "../../api/cache";
import type { ProjectId, RunOptions } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Details } from "../../components/Details";
import { Checkbox, Choice, FieldStack, TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { Section } from "../../components/Screen";
import { LOCAL, RunnerTicks } from "../../features/runners/RunnerTicks";
import { useDraft } from "../../state/drafts";
import { DEFAULT_OPTIONS, setRunOptions, useRunOptions } from "../../state/runOptions";
import { halfWidth } from "../../text/format";
import { t } from "../../text/language";
import { destinationOf } from "../../text/workers";

export function RunOptionsButton({ project }: { project: ProjectId }) {
  const chosen = useRunOptions(project);
  const [open, setOpen] = useState(false);
  const unusual = [
    chosen.reviewer_only && t("Review only"),
    chosen.tasks && (chosen.reviewer_only ? chosen.tasks : t("Task {task}", { task: chosen.tasks })),
    chosen.branch && t("On {branch}", { branch: chosen.branch }),
    ...chosen.runners.map((id) => (id === LOCAL ? t("This computer") : id)),
    chosen.no_commit && t("Left unsaved"),
    chosen.approve === "auto" && t("Automatic"),
    chosen.parallel !== null && t("{parallel} at once", { parallel: chosen.parallel }),
    chosen.backend && t("Built by {backend}", { backend: chosen.backend }),
    chosen.no_discuss && t("No questions"),
    chosen.auto_mode && t("Auto mode"),
  ];
  const summary = unusual.filter(Boolean).join(" · ");
  return (
    <>
      <Button
        variant="quiet"
        icon={SlidersHorizontal}
        aria-label={summary ? t("Run options: {summary}", { summary }) : t("Run options")}
        onPress={() => setOpen(true)}
      >
        {summary && (
          <span className="truncate" style={{ maxWidth: 200 }} title={summary}>
            {summary}
          </span>
        )}
      </Button>
      {open && <Form project={project} onClose={() => setOpen(false)} />}
    </>
  );
}

function Form({ project, onClose }: { project: ProjectId; onClose: () => void }) {
  const draft = useDraft(`run-options ${project}`, useRunOptions(project));
  const { value: chosen, change: set } = draft;
  const { reviewer_only } = chosen;
  const keep = () => {
    const tasks = chosen.tasks?.trim() || null;
    const branch = (!chosen.no_commit && chosen.branch?.trim()) || null;
    const options = reviewer_only ? { ...DEFAULT_OPTIONS, reviewer_only } : { ...chosen, branch };
    setRunOptions(project, { ...options, tasks });
    draft.clear();
    onClose();
  };
  return (
    <FormDialog
      label={t("Run options")}
      draft={draft}
      submit={t("Use these")}
      onSubmit={keep}
      onClose={onClose}
    >
      <TextField
        code
        label={reviewer_only ? t("Task or commits to review") : t("Tasks")}
        placeholder={reviewer_only ? t("Your unsaved edits, else the last commit") : t("Every open task")}
        description={
          reviewer_only
            ? t("A task, a commit, or a range such as main..HEAD. An approved task is marked as done.")
            : t("One task, such as 3, or a range, such as 3-6.")
        }
        value={chosen.tasks ?? ""}
        onChange={(tasks) => set({ tasks })}
      />
      <Checkbox isSelected={reviewer_only} onChange={(reviewer_only) => set({ reviewer_only, tasks: null })}>
        {t("Only review existing work, and build nothing")}
      </Checkbox>
      {!reviewer_only && (
        <>
          <Landing project={project} chosen={chosen} set={set} />
          <RunnerTicks chosen={chosen.runners} onChange={(runners) => set({ runners })} />
          <Details label={t("Builder and pace")}>
            <Building project={project} chosen={chosen} set={set} />
          </Details>
        </>
      )}
    </FormDialog>
  );
}

interface PartProps {
  project: ProjectId;
  chosen: RunOptions;
  set: (change: Partial<RunOptions>) => void;
}

function Building({ project, chosen, set }: PartProps) {
  const builders: Record<string, [string, string]> = {
    "": [t("Choose for me"), t("By your settings, else the best fit.")],
  };
  for (const { worker, readiness } of useQuery(read("worker/list", { project })).data ?? []) {
    if (readiness.state === "ready" && worker.roles.includes("builder")) {
      builders[worker.id] = [t("{name} builds", { name: worker.name }), destinationOf(worker)];
    }
  }
  return (
    <FieldStack>
      <Choice
        label={t("Builder")}
        choices={builders}
        value={chosen.backend ?? ""}
        onChange={(id) => set({ backend: id || null })}
      />
      <TextField
        label={t("Tasks at once")}
        inputMode="numeric"
        placeholder={t("Every ready task, up to 4")}
        value={String(chosen.parallel ?? "")}
        onChange={(text) =>
          /^\d{0,3}$/.test(halfWidth(text)) && set({ parallel: text ? Number(halfWidth(text)) : null })
        }
      />
      <Checkbox isSelected={chosen.no_discuss} onChange={(no_discuss) => set({ no_discuss })}>
        {t("Skip the opening questions; consent is still asked")}
      </Checkbox>
      <Checkbox isSelected={chosen.auto_mode} onChange={(auto_mode) => set({ auto_mode })}>
        {t("Let the builder use its own auto mode, inside the sandbox")}
      </Checkbox>
    </FieldStack>
  );
}

function Landing({ project, chosen, set }: PartProps) {
  const current = useQuery(read("project/read", { project })).data?.branch;
  return (
    <>
      <Section title={t("An approved change")}>
        <Choice
          label={t("An approved change")}
          choices={{
            commit: [t("Is saved in the history"), t("One for each task, in the project's history.")],
            leave: [
              t("Is only put in your files"),
              t("It arrives in your files, for you to save when you like."),
            ],
          }}
          value={chosen.no_commit ? "leave" : "commit"}
          onChange={(way) => set({ no_commit: way === "leave" })}
        />
      </Section>
      {!chosen.no_commit && (
        <TextField
          code
          label={t("Branch to land on")}
          placeholder={current ?? undefined}
          description={t("A new name makes a new branch.")}
          value={chosen.branch ?? ""}
          onChange={(branch) => set({ branch })}
        />
      )}
      <Section title={t("Approval")}>
        <Choice
          label={t("Approval")}
          choices={{
            ask: [t("Ask me each time"), t("Nothing lands until you approve it.")],
            auto: [
              t("Automatic"),
              t("Checked and reviewed changes land by themselves. Those with a warning still wait for you."),
            ],
          }}
          value={chosen.approve}
          onChange={(approve) => set({ approve })}
        />
      </Section>
    </>
  );
}
