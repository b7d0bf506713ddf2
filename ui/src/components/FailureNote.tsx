// Why work stopped, and the next step.

import type { ReactNode } from "react";
import type { Failure, FailureCategory } from "../api/protocol";
import { MENDS } from "../state/chores";
import { t, worded } from "../text/language";
import { Callout } from "./Callout";
import { Details } from "./Details";
import { Mend } from "./Mend";
import { Message } from "./Message";

const TITLES = worded(
  (): Record<FailureCategory, string> => ({
    worker: t("The agent did not finish"),
    rejection: t("The work was turned down"),
    account: t("The agent's account needs you"),
    provider: t("The agent's provider is not available"),
    environment: t("Something on this computer is in the way"),
    refused: t("The provider or your organisation refused the request"),
    consent: t("This needs your consent"),
    conflict: t("It clashes with other changes"),
    interrupted: t("The work was interrupted"),
  }),
);

interface Props {
  failure: Failure;
  title?: string;
  /** In place of the button that mends a git obstacle. */
  action?: ReactNode;
  /** Called once a git obstacle has been cleared with its button. */
  onMended?: () => void;
}

const titleOf = ({ code, category }: Failure) =>
  code === "already_failing" ? t("The branch was failing before this task") : TITLES()[category];

export function FailureNote({ failure, title = titleOf(failure), action, onMended }: Props) {
  const chore = MENDS.get(failure.code);
  return (
    <Callout
      tone="bad"
      title={title}
      action={action ?? (chore && <Mend chore={chore} onMended={onMended} />)}
    >
      <Message text={failure.message} />
      {failure.hint && <Message muted text={failure.hint} />}
      {failure.details && (
        <Details label={t("Details")}>
          <Message muted text={failure.details} />
        </Details>
      )}
    </Callout>
  );
}
