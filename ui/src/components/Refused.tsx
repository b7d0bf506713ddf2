// How a refusal is shown: its cause, the next step, what is safe, and one button that mends it. The heading
// and the button follow from the code; the daemon's words are shown and never inspected.

import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { ErrorCode, Refusal } from "../api/protocol";
import { MENDS } from "../state/chores";
import { go } from "../state/navigation";
import { chooseFolder } from "../state/opening";
import { t, worded } from "../text/language";
import { Button } from "./Button";
import { Callout } from "./Callout";
import { Mend } from "./Mend";
import { Message } from "./Message";
import { Loading, Placeholder } from "./Placeholder";

interface Reading {
  title: string;
  /** Said only where the code itself guarantees it. */
  safe?: string;
  mend?: { label: string; act: () => void };
}

const untouched = () => t("Nothing of yours was changed.");

const runnerTrouble = (): Reading => ({
  title: t("The runner is not ready"),
  mend: { label: t("Show runners"), act: () => go({ screen: "settings", part: "runners" }) },
});

const READINGS = worded(
  (): Partial<Record<ErrorCode, Reading>> => ({
    not_a_repository: {
      title: t("The project's folder cannot be found or used"),
      safe: t("If it was moved or renamed, choose it in its new place, and its work goes on."),
      mend: { label: t("Find the folder…"), act: chooseFolder },
    },
    repository_not_ready: { title: t("This repository is not ready"), safe: untouched() },
    no_branch: { title: t("The project is not on the right branch"), safe: untouched() },
    no_trunk: { title: t("The main branch was not found"), safe: untouched() },
    no_commits: { title: t("Nothing has been saved in this project yet"), safe: untouched() },
    no_identity: { title: t("Git does not know who you are"), safe: untouched() },
    local_edits: { title: t("Your own edits are in the way"), safe: untouched() },
    behind: { title: t("There is newer work to get first"), safe: untouched() },
    clash: { title: t("Your work and the latest clash") },
    plan_missing: { title: t("There is no plan yet") },
    plan_invalid: { title: t("The plan cannot run as it is"), safe: untouched() },
    plan_changed: { title: t("The plan was changed elsewhere"), safe: t("Nothing was overwritten.") },
    nothing_to_do: { title: t("There is nothing to do") },
    config_invalid: { title: t("A settings file has a mistake"), safe: untouched() },
    no_agent: {
      title: t("No agent is ready"),
      mend: { label: t("Set up agents"), act: () => go({ screen: "settings", part: "agents" }) },
    },
    forge_sign_in: {
      title: t("You are not signed in to the site"),
      mend: { label: t("Sign in to the site"), act: () => go({ screen: "settings", part: "project" }) },
    },
    host_key: runnerTrouble(),
    runner_unreachable: runnerTrouble(),
    runner_failed: runnerTrouble(),
    keyring_unavailable: { title: t("Your keyring is not available") },
    policy_refused: { title: t("This is not allowed"), safe: t("Nothing was shared.") },
    autonomy_off: { title: t("This is switched off") },
    run_active: {
      title: t("A run is under way"),
      mend: { label: t("Show runs"), act: () => go({ screen: "runs" }) },
    },
    not_found: { title: t("This is no longer here") },
    stale: { title: t("This was already settled") },
    builds_on_others: { title: t("Other changes must land first"), safe: untouched() },
    has_dependants: { title: t("Later changes build on this one"), safe: untouched() },
    preview_failed: { title: t("It could not be tried"), safe: untouched() },
    not_landed: { title: t("The change did not land") },
    data_unreadable: {
      title: t("Nodgate cannot read its own data"),
      safe: t("Your projects are not affected."),
    },
    daemon_unreachable: {
      title: t("Nodgate's background service is not answering"),
      safe: t("Your files, finished work and decisions are safe."),
    },
  }),
);

interface Props {
  error: Refusal;
  onRetry?: () => void;
  /** Takes the place of the usual button. */
  action?: ReactNode;
}

function explain({ error, onRetry, action }: Props) {
  const { title, safe, mend }: Reading = READINGS()[error.code] ?? { title: t("That did not work") };
  const chore = MENDS.get(error.code);
  const button = chore ? (
    <Mend chore={chore} onMended={onRetry} />
  ) : mend ? (
    <Button onPress={() => mend.act()}>{mend.label}</Button>
  ) : (
    onRetry && <Button onPress={() => onRetry()}>{t("Try again")}</Button>
  );
  const children = (
    <>
      <Message text={error.message} />
      <Message muted text={[error.hint, safe].filter(Boolean).join(" ")} />
    </>
  );
  return { title, children, action: action ?? button };
}

/** Fills a pane. */
export function Refused(props: Props) {
  return <Placeholder icon={CircleAlert} tone="bad" {...explain(props)} />;
}

/** Stands beside what was refused. */
export function RefusedInline(props: Props) {
  return <Callout tone="bad" {...explain(props)} />;
}

interface LoadedProps<T> {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** Shows a read's data, or that it is loading, or why it failed. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  if (query.error) return <Refused error={query.error} onRetry={query.refetch} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}
