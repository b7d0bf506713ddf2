// The project's commands, as a form.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Form } from "react-aria-components";
import { cache, read, useCall } from "../../api/cache";
import type { ProjectConfigure, ProjectId, ProjectStatus } from "../../api/protocol";
import { Button } from "../../components/Button";
import { EnvironmentRows, isBare } from "../../components/EnvironmentRows";
import { TextField } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { t, worded } from "../../text/language";
import { isShown } from "../inbox/decision";
import styles from "./Commands.module.css";
import { CommandsTrial } from "./CommandsTrial";

type Name = Exclude<keyof ProjectConfigure, "project">;

const FIELDS = worded(
  (): Record<Name, [string, string]> => ({
    check: [
      t("Check"),
      t("Runs on every change before you see it. Without one, changes arrive marked “Unchecked”."),
    ],
    lint: [t("Lint"), t("Runs before the check. What it objects to goes back to the builder.")],
    build: [t("Build|the command"), t("Runs after the lint and before the check, and blocks like them.")],
    setup: [t("Set-up"), t("Installs what the check needs, in a private copy of the project.")],
    preview: [
      t("Preview"),
      t("Serves the project, so that you can try a change in your browser before you approve it."),
    ],
  }),
);

const NAMES = Object.keys(FIELDS) as Name[];

interface Props {
  project: ProjectId;
  /** Makes the form a step of the first run, which ends with this call. */
  onDone?: () => void;
}

export function Commands({ project, onDone }: Props) {
  const status = useQuery(read("project/read", { project }));
  const problem = status.error ?? status.data?.problem;
  return (
    <>
      {problem && <RefusedInline error={problem} onRetry={status.refetch} />}
      {status.data && <Fields status={status.data} onDone={onDone} />}
    </>
  );
}

function Fields({
  status: { project, commands },
  onDone,
}: Pick<Props, "onDone"> & { status: ProjectStatus }) {
  // Only what was typed is held here, so a field that was not touched follows the file.
  const [typed, setTyped] = useState<Partial<Record<Name, string>>>({});
  const shown = (name: Name) => typed[name] ?? commands[name] ?? "";
  const edited = NAMES.some((name) => shown(name) !== (commands[name] ?? ""));
  const unsaved = commands.detected || edited;

  const save = useCall("project/configure", (status) => {
    cache.setQueryData(read("project/read", { project: project.id }).queryKey, status);
    setTyped({});
  });
  const trial = useCall("project/trial");
  const store = () => {
    const said = NAMES.map((name) => [name, shown(name).trim() || null]);
    return save.mutateAsync({
      project: project.id,
      ...(Object.fromEntries(said) as Record<Name, string | null>),
    });
  };
  const submit = (event: { preventDefault: () => void }) => {
    event.preventDefault();
    if (unsaved) store().then(() => onDone?.(), isShown);
    else onDone?.();
  };
  const tryOut = () => {
    const start = () => trial.mutate({ project: project.id });
    if (edited) store().then(start, isShown);
    else start();
  };
  const type = (name: Name, text: string) => {
    setTyped({ ...typed, [name]: text });
    // Its results were those of other commands.
    trial.reset();
  };

  return (
    <Section title={t("Project commands")}>
      <Form className={styles.form} onSubmit={submit}>
        {commands.detected && (
          <p className="muted">{t("Nodgate guessed these from the project's files. Are they right?")}</p>
        )}
        {NAMES.map((name) => (
          <TextField
            key={name}
            code
            label={FIELDS[name][0]}
            placeholder={t("None")}
            description={FIELDS[name][1]}
            value={shown(name)}
            onChange={(text) => type(name, text)}
          />
        ))}
        {!isBare(commands.environment) && (
          <Rows>
            <EnvironmentRows environment={commands.environment} />
          </Rows>
        )}
        <CommandsTrial trial={trial} />
        {save.error && <RefusedInline error={save.error} />}
        <div className={styles.actions}>
          <Button type="submit" variant="primary" isDisabled={!unsaved && !onDone} isPending={save.isPending}>
            {onDone ? (unsaved ? t("Save and continue") : t("Continue")) : t("Save")}
          </Button>
          <Button isPending={trial.isPending} onPress={tryOut}>
            {edited ? t("Save and try these commands") : t("Try these commands")}
          </Button>
          <span className="muted small" role="status">
            {unsaved
              ? t("Saving writes them to the project's settings file.")
              : save.isSuccess && t("Saved.")}
          </span>
        </div>
      </Form>
    </Section>
  );
}
