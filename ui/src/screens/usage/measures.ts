// The three things that usage is measured in. What is not known is never shown as zero.

import type { Totals } from "../../api/protocol";
import { dollars, duration, number } from "../../text/format";
import { type KeyOf, t, worded } from "../../text/language";

export const MEASURES = worded(() => ({ tokens: t("Tokens"), cost: t("Cost"), time: t("Time") }));
export type Measure = KeyOf<typeof MEASURES>;

export function amount(totals: Totals, measure: Measure): number {
  return {
    tokens: totals.input_tokens + totals.output_tokens,
    cost: totals.dollars,
    time: totals.duration_ms,
  }[measure];
}

export function inWords(value: number, measure: Measure): string {
  if (measure === "time") return value === 0 ? t("{seconds} s", { seconds: 0 }) : duration(value);
  return measure === "cost" ? dollars(value) : number(value);
}

/** How many of the calls the amount leaves out. */
export function unknown(totals: Totals, measure: Measure): number {
  return totals.calls - { tokens: totals.counted, cost: totals.priced, time: totals.calls }[measure];
}

export function stated(totals: Totals, measure: Measure): string {
  const missing = unknown(totals, measure);
  if (missing > 0 && missing === totals.calls) return t("Not known");
  return inWords(amount(totals, measure), measure) + (missing > 0 ? "+" : "");
}
