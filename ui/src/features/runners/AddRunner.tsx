// The form that adds a runner. The daemon checks it, and its refusal is shown in place.

import { Server } from "lucide-react";
import { useCall } from "../../api/cache";
import type { RunnerConfig, RunnerKind } from "../../api/protocol";
import { Choice, FieldRow, TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { Picker } from "../../components/Picker";
import { RefusedInline } from "../../components/Refused";
import { useDraft } from "../../state/drafts";
import { halfWidth } from "../../text/format";
import { t, worded } from "../../text/language";

const KINDS = worded(
  (): Record<RunnerKind, [string, string]> => ({
    ssh: [t("An SSH host"), t("A Linux computer that you can reach without typing a password.")],
    container: [t("A container"), t("An image or the project's dev container, in Podman or Docker.")],
    slurm: [t("A Slurm cluster"), t("From this computer, or through an SSH host.")],
    wsl: [t("WSL 2"), t("On Windows. Its distribution needs bubblewrap.")],
  }),
);

const EMPTY = { id: "", host: "", image: "", partition: "", time: "", memory: "", gpus: "", slots: "" };

interface Props {
  /** Those that the person's SSH settings name. */
  hosts: string[];
  onAdded: (id: string) => void;
  onClose: () => void;
}

export function AddRunner({ hosts, onAdded, onClose }: Props) {
  const draft = useDraft("runner", { kind: "ssh" as RunnerKind, ...EMPTY });
  const { field, change } = draft;
  const { kind, ...texts } = draft.value;
  const given = (name: keyof typeof EMPTY, applies = true) => (applies && texts[name].trim()) || null;
  const number = (name: "gpus" | "slots", applies = true) =>
    given(name, applies) ? Number(texts[name]) : null;
  const numberField = (name: "gpus" | "slots") => ({
    value: texts[name],
    inputMode: "numeric" as const,
    onChange: (text: string) => /^\d{0,3}$/.test(halfWidth(text)) && change({ [name]: halfWidth(text) }),
  });
  const isSlurm = kind === "slurm";
  const host = given("host", kind !== "container");
  const usualId = host?.replace(/.*@/, "") ?? kind;
  const runner: RunnerConfig = {
    id: given("id") ?? usualId,
    kind,
    host,
    image: given("image", kind === "container"),
    slots: number("slots"),
    partition: given("partition", isSlurm),
    time: given("time", isSlurm),
    memory: given("memory", isSlurm),
    gpus: number("gpus", isSlurm),
    command: [],
    options: [],
    folder: null,
    program: null,
    lost_seconds: null,
  };
  const add = useCall("runner/add", () => {
    onAdded(runner.id);
    draft.clear();
    onClose();
  });

  return (
    <FormDialog
      label={t("Add a runner")}
      submit={t("Add and check")}
      draft={draft}
      isPending={add.isPending}
      onSubmit={() => add.mutate({ runner })}
      onClose={onClose}
    >
      {add.error && <RefusedInline error={add.error} />}
      <Choice label={t("Kind of runner")} choices={KINDS()} {...field("kind")} />
      {(kind === "ssh" || isSlurm) && (
        <FieldRow>
          <TextField
            code
            label={t("SSH host")}
            placeholder={isSlurm ? t("None") : "me@lab.example.com"}
            {...field("host")}
          />
          {hosts.length > 0 && (
            <Picker
              label={t("Your SSH hosts")}
              icon={Server}
              choices={Object.fromEntries([["", t("Your SSH hosts")], ...hosts.map((name) => [name, name])])}
              value={hosts.includes(texts.host) ? texts.host : ""}
              onChange={(host) => change({ host })}
            />
          )}
        </FieldRow>
      )}
      {kind === "wsl" && <TextField code label={t("Distribution")} {...field("host")} />}
      {kind === "container" && (
        <TextField
          code
          label={t("Container image")}
          placeholder={t("The project's dev container")}
          {...field("image")}
        />
      )}
      {isSlurm && (
        <>
          <FieldRow>
            <TextField code label={t("Partition")} {...field("partition")} />
            <TextField code label={t("Time limit")} placeholder="2:00:00" {...field("time")} />
          </FieldRow>
          <FieldRow>
            <TextField code label={t("Memory")} placeholder="16G" {...field("memory")} />
            <TextField label={t("GPUs")} placeholder="0" {...numberField("gpus")} />
          </FieldRow>
        </>
      )}
      <FieldRow>
        <TextField code label={t("Name")} placeholder={usualId} {...field("id")} />
        <TextField label={t("Jobs at once")} placeholder={t("Automatic")} {...numberField("slots")} />
      </FieldRow>
    </FormDialog>
  );
}
