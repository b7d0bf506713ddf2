// Workers in the words of the consent sheet, which a receipt repeats.

import type { Role, Worker } from "../api/protocol";
import { t, worded } from "./language";

export const DUTIES = worded(
  (): Record<Role, string> => ({
    builder: t("builds"),
    reviewer: t("reviews"),
    advisor: t("advises"),
    planner: t("plans"),
    evaluator: t("rates"),
    observer: t("watches"),
  }),
);

const MAKERS = new Map([
  ["anthropic", "Anthropic"],
  ["openai", "OpenAI"],
]);

export function destinationOf({ provider }: Worker): string {
  if (provider === "local") return t("Stays on this computer");
  if (provider === "unknown") return t("Destination unknown");
  return t("Sent to {provider}", { provider: MAKERS.get(provider) ?? provider });
}
