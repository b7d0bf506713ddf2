// What became of a proposal.

import type { Item, Proposal } from "../../../api/protocol";
import { Callout } from "../../../components/Callout";
import { Details } from "../../../components/Details";
import { shortCommit } from "../../../text/format";
import { t } from "../../../text/language";
import { useOrigin, useOtherBranch } from "../ItemPane";
import { PullRequestStatus } from "./PullRequestStatus";

export function Outcome({ item, proposal: { state, waiver, files } }: { item: Item; proposal: Proposal }) {
  const { run, task } = useOrigin(item);
  const branch = run?.branch ?? "…";
  const elsewhere = useOtherBranch(item);
  switch (state.type) {
    case "landed": {
      const approved = waiver ? t("Approved without being verified.") : t("Approved.");
      const where = state.commit
        ? t("It is saved in the history of {branch}.", { branch })
        : files.length > 0
          ? t("It is in your files, and not yet saved in the history.")
          : "";
      return (
        <Callout tone={waiver ? "warn" : "good"} title={`${approved} ${where}`}>
          {task?.pull_request && <p>{t("It was merged as a pull request.")}</p>}
          {elsewhere && state.commit && t("You are on another branch, so your files may not show it.")}
          {state.commit && (
            <Details label={t("Details")}>
              {t("Commit {commit}", { commit: shortCommit(state.commit) })}
            </Details>
          )}
        </Callout>
      );
    }
    case "published":
      return <PullRequestStatus item={item} />;
    case "undone": {
      const title = state.commit
        ? t("Undone by commit {commit}. The task is open in the plan again.", {
            commit: shortCommit(state.commit),
          })
        : t("Undone. The task is open in the plan again.");
      return <Callout tone="plain" title={title} />;
    }
    case "rejected":
      return <Callout tone="plain" title={t("Rejected. Nothing in your project was changed.")} />;
    case "reviewed":
      return <Callout tone="plain" title={t("This work was only reviewed. There is nothing to decide.")} />;
    case "built":
      return <Callout tone="plain" title={t("Built, and not yet reviewed. It can land once it has been.")} />;
    case "withdrawn":
      return (
        <Callout tone="plain" title={t("No longer on offer")}>
          {state.reason} {t("Nothing of this version landed.")}
        </Callout>
      );
    default:
      return null;
  }
}
