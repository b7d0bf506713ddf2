// How a check's result reads, so that it reads the same everywhere. A remark takes the place of passed and failed.

import { CircleCheck, CircleX, GitBranch, Repeat, TriangleAlert } from "lucide-react";
import type { CheckRemark, CheckResult } from "../api/protocol";
import { t, worded } from "../text/language";
import type { Look } from "./Status";

type Outcome = CheckRemark | "passed" | "failed";

export const outcomeOf = ({ passed, remark }: CheckResult): Outcome =>
  remark ?? (passed ? "passed" : "failed");

export const CHECK_OUTCOMES = worded(
  (): Record<Outcome, Look> => ({
    passed: { icon: CircleCheck, tone: "good", label: t("Checks passed") },
    failed: { icon: CircleX, tone: "bad", label: t("Checks failed") },
    no_tests: { icon: TriangleAlert, tone: "warn", label: t("Unchecked, since it ran no test") },
    flaky: { icon: Repeat, tone: "warn", label: t("Flaky: it failed once and then passed") },
    already_failing: { icon: GitBranch, tone: "warn", label: t("Fails on the branch too") },
  }),
);
