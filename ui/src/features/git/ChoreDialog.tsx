// Each git chore as a small form that says what it will do.

import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { call, read } from "../../api/cache";
import type { GitState, ProjectId } from "../../api/protocol";
import { TextField } from "../../components/Fields";
import { Dialog, FormDialog } from "../../components/Overlay";
import { Refused, RefusedInline } from "../../components/Refused";
import { isHeldBack, SecretsRelease } from "../../components/SecretsRelease";
import { type Asked, askChore, CHORES, type Chore, Repository, useChore } from "../../state/chores";
import { type Draft, useDraft } from "../../state/drafts";
import { plural, t } from "../../text/language";
import { Branches } from "./Branches";
import { type Choices, EditTicks, tickedOf } from "./EditTicks";
import { IdentityFields, isFilledIn, NOBODY } from "./IdentityFields";
import { SortOut } from "./SortOut";

interface Props {
  asked: Asked;
  project: ProjectId;
  git: GitState;
}

const FORMS: Record<Chore, (props: Props) => ReactNode> = {
  save: Save,
  pull: Pull,
  push: Push,
  switch: Switch,
  trunk: Trunk,
  identify: Identify,
};

const close = () => askChore();

export function ChoreDialog() {
  const { asked } = useChore();
  return asked && <Reading key={asked.chore} asked={asked} />;
}

/** A form lists what is so now, never what was so when the last one was open. */
function Reading({ asked }: { asked: Asked }) {
  const { chore, project } = asked;
  const git = useQuery({ ...read("git/read", { project }), staleTime: 0 });
  const Form = FORMS[chore];
  return (
    <Repository value={{ project }}>
      {git.error ? (
        <Dialog label={CHORES()[chore]} onClose={close}>
          <Refused error={git.error} onRetry={git.refetch} />
        </Dialog>
      ) : (
        git.data && git.isFetchedAfterMount && <Form asked={asked} project={project} git={git.data} />
      )}
    </Repository>
  );
}

interface FormProps {
  asked: Asked;
  draft?: Draft;
  submit: string;
  isDisabled?: boolean;
  perform: () => Promise<unknown>;
  children: ReactNode;
}

function ChoreForm({ asked, perform, children, ...form }: FormProps) {
  const chore = useMutation({ mutationFn: perform });
  const done = () => {
    close();
    asked.retry?.();
  };
  const send = () => chore.mutate(undefined, { onSuccess: done });
  // One chore can need another first, and then the person comes back to this one.
  const again = () => (useChore.getState().asked === asked ? send() : askChore(asked));
  return (
    <FormDialog
      {...form}
      label={CHORES()[asked.chore]}
      isPending={chore.isPending}
      onSubmit={send}
      onClose={close}
    >
      {chore.error?.code === "clash" ? (
        <SortOut project={asked.project} clash={chore.error} />
      ) : (
        chore.error && <RefusedInline error={chore.error} onRetry={again} />
      )}
      {children}
      {asked.retry && <p className="muted small">{t("Afterwards, what was stopped is tried again.")}</p>}
    </FormDialog>
  );
}

function Save({ asked, project, git }: Props) {
  const { edits, branch } = git;
  const draft = useDraft(`commit ${project}`, { message: "" });
  const [choices, setChoices] = useState<Choices>({});
  const paths = tickedOf(git, choices);
  const perform = () =>
    call("git/save", { project, message: draft.value.message.trim() || null, paths }).then(draft.clear);
  return (
    <ChoreForm
      asked={asked}
      draft={draft}
      submit={t("Save")}
      isDisabled={paths.length === 0}
      perform={perform}
    >
      {edits.length === 0 ? (
        <p className="muted">{t("There are no edits to save. Files that hold secrets are never saved.")}</p>
      ) : (
        <>
          <p className="muted">
            {branch
              ? plural(
                  paths.length,
                  "Keeps your edits to {count} file as one commit on {branch}.",
                  "Keeps your edits to {count} files as one commit on {branch}.",
                  { branch },
                )
              : plural(
                  paths.length,
                  "Keeps your edits to {count} file as one commit.",
                  "Keeps your edits to {count} files as one commit.",
                )}{" "}
            {t("Nothing is published. Files that look private start unticked.")}
          </p>
          <TextField
            autoFocus
            label={t("What did you change?")}
            placeholder={t("Optional")}
            {...draft.field("message")}
          />
          <EditTicks git={git} ticked={paths} onTick={(path, on) => setChoices({ ...choices, [path]: on })} />
        </>
      )}
    </ChoreForm>
  );
}

const noRemote = () => t("This project is only on this computer: its repository names no other place.");

function Pull({ asked, project, git: { remote } }: Props) {
  return (
    <ChoreForm
      asked={asked}
      submit={t("Get it")}
      isDisabled={!remote}
      perform={() => call("git/pull", { project })}
    >
      <p className="muted">
        {remote
          ? t("Brings in what is new at {remote}. If it clashes with your work, nothing changes.", { remote })
          : noRemote()}
      </p>
    </ChoreForm>
  );
}

function Push({ asked, project, git: { remote, branch, ahead } }: Props) {
  const { data: secrets = [] } = useQuery({ ...read("git/secrets", { project }), staleTime: 0 });
  const [released, setReleased] = useState<string[]>([]);
  const sends = (remote: string) => {
    if (!branch)
      return t("Sends your work to {remote}, where others can see it. This cannot be taken back.", {
        remote,
      });
    return ahead > 0
      ? plural(
          ahead,
          "Sends {count} commit on {branch} to {remote}, where others can see it. This cannot be taken back.",
          "Sends {count} commits on {branch} to {remote}, where others can see it. This cannot be taken back.",
          { branch, remote },
        )
      : t("Sends {branch} to {remote}, where others can see it. This cannot be taken back.", {
          branch,
          remote,
        });
  };
  return (
    <ChoreForm
      asked={asked}
      submit={t("Send")}
      isDisabled={!remote || isHeldBack(secrets, released)}
      perform={() => call("git/push", { project, released })}
    >
      <p className="muted">{remote ? sends(remote) : noRemote()}</p>
      <SecretsRelease secrets={secrets} released={released} onChange={setReleased} />
    </ChoreForm>
  );
}

function Switch({ asked, project, git }: Props) {
  const [typed, setTyped] = useState(asked.branch ?? "");
  const branch = typed.trim();
  const isNew = branch !== "" && !git.branches.includes(branch);
  return (
    <ChoreForm
      asked={asked}
      submit={isNew ? t("Create and switch") : t("Switch")}
      isDisabled={branch === ""}
      perform={() => call("git/switch", { project, branch })}
    >
      <TextField
        code
        autoFocus
        label={t("Branch")}
        description={t("Choose one below, or type a new name. Your unsaved edits come along.")}
        value={typed}
        onChange={setTyped}
      />
      <Branches git={git} current={branch} onMove={setTyped} />
    </ChoreForm>
  );
}

function Trunk({ asked, project, git }: Props) {
  const [branch, setBranch] = useState("");
  return (
    <ChoreForm
      asked={asked}
      submit={t("Save")}
      isDisabled={branch === ""}
      perform={() => call("project/choose_trunk", { project, branch })}
    >
      <p className="muted">{t("Which branch does your team collect its finished work on?")}</p>
      <Branches git={git} current={branch} onMove={setBranch} />
    </ChoreForm>
  );
}

function Identify({ asked, git }: Props) {
  const draft = useDraft("identity", git.identity ?? NOBODY);
  const identity = draft.value;
  const perform = () => call("git/identify", { identity }).then(draft.clear);
  return (
    <ChoreForm
      asked={asked}
      draft={draft}
      submit={t("Save")}
      isDisabled={!isFilledIn(identity)}
      perform={perform}
    >
      <IdentityFields value={identity} onChange={draft.change} />
    </ChoreForm>
  );
}
