// One thing that a reviewer found, in the list of evidence or under its line of the diff.

import type { ReactNode } from "react";
import type { Finding, Severity } from "../api/protocol";
import { t, worded } from "../text/language";
import styles from "./FindingLine.module.css";
import { WithCode } from "./Message";
import { Tag, type Tone } from "./Status";

const SEVERITIES = worded(
  (): Record<Severity, [Tone, string]> => ({
    critical: ["bad", t("Critical")],
    major: ["warn", t("Major")],
    minor: ["plain", t("Minor")],
  }),
);

export function FindingLine({ finding, children }: { finding: Finding; children: ReactNode }) {
  const [tone, label] = SEVERITIES()[finding.severity];
  return (
    <div className={styles.finding}>
      <Tag tone={tone}>{label}</Tag>
      {finding.confirmed && (
        <Tag tone="active" title={t("Two reviews found it.")}>
          {t("Found twice")}
        </Tag>
      )}
      <p className="prose">
        <WithCode text={finding.issue} />{" "}
        {finding.suggestion && (
          <span className="muted">
            <WithCode text={finding.suggestion} />{" "}
          </span>
        )}
        {children}
      </p>
    </div>
  );
}
