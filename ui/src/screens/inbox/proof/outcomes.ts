// What came of a page, a test or a walk-through, in a few words.

import type { PageEvidence, TestEvidence, WalkthroughEvidence } from "../../../api/protocol";
import type { Tone } from "../../../components/Status";
import { t } from "../../../text/language";

export function pageOutcome(page: PageEvidence): string {
  if (page.is_new) return t("A new page");
  if (page.before === null) return t("No earlier picture");
  if (page.after === null) return t("This page is gone");
  if (page.unexpected) return t("Changed unexpectedly");
  return page.regions.length + page.phone.regions.length > 0 ? t("Looks different") : t("Looks the same");
}

export const isProof = ({ before, after }: TestEvidence) => before === "failed" && after === "passed";

export function testOutcome({ before, after, unreached }: TestEvidence): string {
  if (after === "failed") return t("Fails now");
  if (after === "skipped") return t("Is skipped");
  if (before === "passed") return t("Passed before too");
  return before === "failed" && !unreached
    ? t("Failed before, passes now")
    : t("Could not run before, passes now");
}

export function walkthroughOutcome({ before, after }: WalkthroughEvidence): { label: string; tone: Tone } {
  if (after === null) return { label: t("Not replayed"), tone: "plain" };
  if (after.failed_step !== null)
    return { label: t("Fails at step {step}", { step: after.failed_step }), tone: "bad" };
  if (before === null) return { label: t("Passes now"), tone: "good" };
  if (before.failed_step === null) return { label: t("Passed before too"), tone: "plain" };
  return { label: t("Failed before, passes now"), tone: "good" };
}

export const pageName = (address: string) => (address === "/" ? t("Home page") : address);
