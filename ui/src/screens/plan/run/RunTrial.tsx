// A run's trial: how it stands in a few words, and the whole of it.

import { CircleDot, CircleX, GitBranch } from "lucide-react";
import type { Trial } from "../../../api/protocol";
import { Page, Section } from "../../../components/Screen";
import { Status } from "../../../components/Status";
import { isRed, TrialResults } from "../../../features/commands/TrialResults";
import { t } from "../../../text/language";

/** Nothing, once all has gone well. */
export function TrialStatus({ trial }: { trial: Trial }) {
  if (trial.running)
    return <Status icon={CircleDot} tone="active" label={t("Trying the project's commands…")} />;
  if (trial.obstacle) return <Status icon={CircleX} tone="bad" label={t("A command cannot start")} />;
  return (
    isRed(trial) && <Status icon={GitBranch} tone="warn" label={t("A check failed before any change")} />
  );
}

export function RunTrial({ trial, branch }: { trial: Trial; branch: string }) {
  return (
    <Page>
      <Section title={t("The project's commands, tried on {branch} as it was", { branch })}>
        <TrialResults trial={trial} />
      </Section>
    </Page>
  );
}
