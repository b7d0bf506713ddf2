// The project's commands, as a form.

import { useQuery } from "@tanstack/react-query";
import { Form } from "react-aria-components";
import { isShown, read, useCall } from "../../api/cache";
import type { ProjectConfigure, ProjectId, ProjectStatus } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Details } from "../../components/Details";
import { DiscardButton } from "../../components/DiscardButton";
import { EnvironmentRows, isBare } from "../../components/EnvironmentRows";
import { FieldStack, TextField } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { useDraft } from "../../state/drafts";
import { t, worded } from "../../text/language";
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
  const names = Object.keys(FIELDS()) as Name[];
  const byName = <T,>(of: (name: Name) => T) =>
    Object.fromEntries(names.map((name) => [name, of(name)])) as Record<Name, T>;
  const draft = useDraft(
    `commands ${project.id}`,
    byName((name) => commands[name] ?? ""),
  );
  const { edited } = draft;
  const unsaved = commands.detected || edited;

  const save = useCall("project/configure", draft.clear);
  const trial = useCall("project/trial");
  const store = () =>
    save.mutateAsync({ project: project.id, ...byName((name) => draft.value[name].trim() || null) });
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
    draft.change({ [name]: text });
    // Its results were those of other commands.
    trial.reset();
  };

  const field = (name: Name) => (
    <TextField
      key={name}
      code
      label={FIELDS()[name][0]}
      placeholder={t("None")}
      description={FIELDS()[name][1]}
      value={draft.value[name]}
      onChange={(text) => type(name, text)}
    />
  );
  const others = names.filter((name) => name !== "check").map(field);

  return (
    <Section title={t("Project commands")}>
      <Form className={styles.form} onSubmit={submit}>
        {commands.detected && (
          <p className="muted">{t("Nodgate guessed these from the project's files. Are they right?")}</p>
        )}
        {onDone && <p className="muted">{t("If you do not know, just continue. Settings has them too.")}</p>}
        {field("check")}
        {onDone ? (
          <Details label={t("Other commands")}>
            <FieldStack>{others}</FieldStack>
          </Details>
        ) : (
          others
        )}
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
          <DiscardButton draft={draft} />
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
