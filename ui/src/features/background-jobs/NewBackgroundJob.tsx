// The form that starts a job. The daemon checks it, and its refusal is shown in place.

import { useQuery } from "@tanstack/react-query";
import { read, useCall } from "../../api/cache";
import type { BackgroundJobSpec, Project } from "../../api/protocol";
import { Details } from "../../components/Details";
import { Checkbox, Choice, FieldStack, NoteField, TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { useDraft } from "../../state/drafts";
import { unlessMoved } from "../../state/navigation";
import { readSeconds, refusalOf } from "../../text/amounts";
import { t } from "../../text/language";
import styles from "./NewBackgroundJob.module.css";
import { goToBackgroundJob } from "./steering";

interface Props {
  project: Project;
  from: Partial<BackgroundJobSpec>;
  onClose: () => void;
}

/** The seconds that a plain number counts in each field for a length of time. */
const UNITS = { limit: 60, interval: 1, stall: 60 };
const TIMES = ["limit", "interval", "stall"] as const;
type Time = (typeof TIMES)[number];

/** With a unit, unless it is a whole number of the field's own. */
function spell(seconds: number | null | undefined, time: Time): string {
  if (!seconds) return "";
  return seconds % UNITS[time] === 0 ? String(seconds / UNITS[time]) : `${seconds}s`;
}

function refusal(text: string, time: Time): string | null {
  const expected = t("Type a number, or a time such as 90s, 30m or 1h30m.");
  return refusalOf(text, (text) => readSeconds(text, UNITS[time]), expected);
}

export function NewBackgroundJob({ project, from, onClose }: Props) {
  const draft = useDraft(`job ${project.id} ${from.after ?? ""} ${from.command ?? ""}`, {
    shell: from.shell ?? false,
    backend: from.observer?.backend ?? "none",
    runner: from.runner ?? "",
    command: from.command ?? "",
    goal: from.goal ?? "",
    folder: from.folder ?? "",
    logs: from.logs?.join("\n") ?? "",
    success: from.success_file ?? "",
    failure: from.failure_file ?? "",
    limit: spell(from.limit_seconds, "limit"),
    interval: spell(from.interval_seconds, "interval"),
    stall: spell(from.stall_seconds, "stall"),
  });
  const { field } = draft;
  const { shell, backend, runner, ...texts } = draft.value;
  const timeField = (time: Time) => ({ ...field(time), validate: (text: string) => refusal(text, time) });
  const seconds = (time: Time) => {
    const reading = readSeconds(texts[time], UNITS[time]);
    return typeof reading === "number" ? reading : null;
  };
  // The fields may be folded away, where the form cannot see that they are wrong.
  const mistyped = TIMES.some((time) => refusal(texts[time], time));

  const observers: Record<string, [string, string]> = {
    none: [t("Nobody watches"), t("Nothing is shared. You are still told when it ends or stalls.")],
  };
  const workers = useQuery(read("worker/list", { project: project.id }));
  for (const { worker, readiness } of workers.data ?? []) {
    if (readiness.state === "ready" && !worker.scripted) {
      observers[worker.id] = [
        t("{name} watches it", { name: worker.name }),
        t("It reads new log lines and takes notes. You are asked first."),
      ];
    }
  }

  const places: Record<string, [string, string]> = { "": [t("This computer"), t("In your own files.")] };
  for (const { config, place } of useQuery(read("runner/list", {})).data?.runners ?? []) {
    const isSent = config.kind === "wsl" || config.host !== null;
    places[config.id] = [
      place,
      isSent
        ? t("It is sent the committed files, without secrets and unticked files.")
        : t("In your own files."),
    ];
  }

  const follow = unlessMoved(goToBackgroundJob);
  const start = useCall("workload/start", (backgroundJob) => {
    draft.clear();
    onClose();
    follow(backgroundJob);
  });
  const submit = () => {
    const observer = { backend: backend in observers ? backend : "none", model: null, program: null };
    const spec: BackgroundJobSpec = {
      goal: texts.goal,
      command: texts.command,
      shell,
      folder: texts.folder.trim(),
      logs: texts.logs.split("\n").flatMap((path) => path.trim() || []),
      success_file: texts.success.trim() || null,
      failure_file: texts.failure.trim() || null,
      limit_seconds: seconds("limit"),
      interval_seconds: seconds("interval"),
      stall_seconds: seconds("stall"),
      observer: from.observer?.backend === backend && backend in observers ? from.observer : observer,
      thread: null,
      after: from.after ?? null,
      runner: runner || null,
    };
    const policy = { external_policy: "ask", data_classification: "private" } as const;
    start.mutate({ project: project.id, spec, policy, env: null });
  };

  return (
    <FormDialog
      label={from.after ? t("Watch a command") : t("New job")}
      submit={t("Start the job")}
      isDisabled={!texts.command.trim() || mistyped || (backend !== "none" && workers.isPending)}
      draft={draft}
      isPending={start.isPending}
      onSubmit={submit}
      onClose={onClose}
    >
      {start.error && (
        <div key={start.submittedAt} ref={reveal}>
          <RefusedInline error={start.error} />
        </div>
      )}
      {from.after && <p className="muted">{t("If it fails, you are offered a task that mends it.")}</p>}
      <TextField
        code
        autoFocus
        label={t("Command")}
        placeholder="python train.py --epochs 20"
        description={t("It runs as you, with all your access, and goes on when the app is closed.")}
        {...field("command")}
      />
      <Checkbox isSelected={shell} onChange={(shell) => draft.change({ shell })}>
        {t("Run it in a shell, for pipes, variables and &&")}
      </Checkbox>
      <TextField
        label={t("What it is for")}
        placeholder={t("Train the model; watch the loss")}
        {...field("goal")}
      />
      {(Object.keys(places).length > 1 || runner) && (
        <Choice label={t("Where it runs")} choices={places} {...field("runner")} />
      )}
      {Object.keys(observers).length > 1 && (
        <Choice label={t("Who watches it")} choices={observers} {...field("backend")} />
      )}
      <Details label={t("Folder, logs and limits")}>
        <FieldStack>
          <TextField code label={t("Folder")} placeholder={t("The project's folder")} {...field("folder")} />
          <NoteField label={t("Log files that it writes, one on each line")} {...field("logs")} />
          <div className={styles.pair}>
            <TextField
              code
              label={t("File that means it worked")}
              placeholder={t("None")}
              {...field("success")}
            />
            <TextField
              code
              label={t("File that means it failed")}
              placeholder={t("None")}
              {...field("failure")}
            />
            <TextField label={t("Time limit, in minutes")} placeholder={t("None")} {...timeField("limit")} />
            <TextField label={t("Seconds between looks")} placeholder="60" {...timeField("interval")} />
            <TextField
              label={t("Stalled after, in minutes")}
              placeholder={t("Ten looks")}
              {...timeField("stall")}
            />
          </div>
        </FieldStack>
      </Details>
    </FormDialog>
  );
}

function reveal(element: HTMLElement | null) {
  element?.scrollIntoView();
}
