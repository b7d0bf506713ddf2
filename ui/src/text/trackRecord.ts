// A worker's verified results, in words.

import type { TrackRecord } from "../api/protocol";
import { dollars, duration } from "./format";
import { plural, t } from "./language";

export function trackRecord({ passed, failed, tokens, dollars: cost, latency_ms }: TrackRecord): string {
  if (passed + failed === 0) return t("No verified results yet.");
  const usual = [
    latency_ms !== null && duration(latency_ms),
    tokens !== null && plural(Math.round(tokens), "{count} token", "{count} tokens"),
    cost !== null && dollars(cost),
  ];
  const average = usual.filter(Boolean).join(", ");
  return plural(
    passed + failed,
    "{passed} of {count} recent attempt passed. On average {average}.",
    "{passed} of {count} recent attempts passed. On average {average}.",
    { passed, average },
  );
}
