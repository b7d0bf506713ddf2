// How the project's commands did on the untouched branch.

import { CircleDot, GitBranch } from "lucide-react";
import type { CheckResult, Trial } from "../../api/protocol";
import { CheckRow } from "../../components/CheckRow";
import { CHECK_OUTCOMES, outcomeOf } from "../../components/checks";
import { FailureNote } from "../../components/FailureNote";
import { Row, Rows } from "../../components/Rows";
import type { Look } from "../../components/Status";
import { t } from "../../text/language";

const failed = (result: CheckResult) => ["failed", "already_failing"].includes(outcomeOf(result));

/** Everything started, and a hook or a check fails before any agent has changed anything. */
export const isRed = ({ obstacle, hooks, checks }: Trial) =>
  obstacle === null && [hooks ?? [], checks].flat().some(failed);

export function TrialResults({ trial }: { trial: Trial }) {
  const { running, setup, hooks, checks, obstacle } = trial;
  const red = isRed(trial);
  const steps = [
    ...(setup ? [{ step: t("Set-up"), result: setup }] : []),
    ...(hooks ? [{ step: t("Commit hooks"), result: hooks }] : []),
    ...checks.map((result) => ({ step: t("Check"), result })),
  ];
  const cause = obstacle && steps.findLast(({ result }) => failed(result))?.result;
  const lookOf = (step: string, result: CheckResult): Partial<Look> => {
    const titled = (outcome: string) => t("{step}: {outcome}", { step, outcome });
    if (red && failed(result))
      return { icon: GitBranch, tone: "warn", label: titled(t("Failed before any change")) };
    if (result.remark) return { label: titled(CHECK_OUTCOMES()[result.remark].label) };
    return { label: titled(result.passed ? t("Passed") : t("Failed")) };
  };
  return (
    <>
      {obstacle && <FailureNote title={t("A command cannot start")} failure={obstacle} />}
      {steps.length === 0 && !running ? (
        !obstacle && <p className="muted">{t("There are no commands to try.")}</p>
      ) : (
        <Rows>
          {steps.map(({ step, result }) => (
            <CheckRow
              key={`${step} ${result.job}`}
              check={result}
              look={lookOf(step, result)}
              startsOpen={result === cause}
            />
          ))}
          {running && <Row icon={CircleDot} tone="active" title={t("Trying the project's commands…")} />}
        </Rows>
      )}
      {red && (
        <p className="muted">
          {t(
            "This fails before any agent has changed anything. Tasks still run, and the same failure is not held against their changes.",
          )}
        </p>
      )}
    </>
  );
}
