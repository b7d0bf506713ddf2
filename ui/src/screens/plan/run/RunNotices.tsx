// What holds a run up, or should be known of it.

import { useQuery } from "@tanstack/react-query";
import { read } from "../../../api/cache";
import type { RunView } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { SampleSite } from "../../../features/sample/SampleSite";
import { Shipping } from "../../../features/ship/Shipping";
import { goToRun } from "../../../state/navigation";
import { t } from "../../../text/language";
import { PendingQuestion } from "./PendingQuestion";

const TRIAL_QUESTIONS = ["trial.failed", "host.requested", "commands.proposed"];

export function RunNotices({ run: { summary, warnings } }: { run: RunView }) {
  const run = summary.id;
  const trail = useQuery(read("trail/read", { run })).data;
  return (
    <>
      <Shipping project={summary.project} run={run} />
      {warnings.map((warning) => (
        <Callout key={warning} tone="warn" title={t("A setting was passed over")}>
          {warning}
        </Callout>
      ))}
      {summary.stopped && (
        <Callout tone="plain" title={t("You stopped this run")}>
          {t("Each task finishes the step that it is on. Nothing more starts or lands until you resume.")}
        </Callout>
      )}
      {trail?.ending && !summary.stopped && (
        <Callout tone="plain" title={t("No more tasks are picked")}>
          {trail.ending.reason}
        </Callout>
      )}
      <PendingQuestion run={run} types={trail ? undefined : TRIAL_QUESTIONS} />
      {summary.consent && (
        <Callout
          tone="warn"
          title={t("This run waits for your consent")}
          action={<Button onPress={() => goToRun(summary)}>{t("See what it asks")}</Button>}
        >
          {t("Nothing more starts until you have agreed.")}
        </Callout>
      )}
      {summary.state === "succeeded" && <SampleSite project={summary.project} />}
    </>
  );
}
