// A contract as it reads, and what its adversarial read found.

import { Swords } from "lucide-react";
import { lazy, Suspense } from "react";
import type { Blueprint, Challenge } from "../../api/protocol";
import { FindingLine } from "../../components/FindingLine";
import { Row } from "../../components/Rows";
import { t } from "../../text/language";
import styles from "./Contract.module.css";

const Markdown = lazy(() => import("../../components/Markdown"));

export function Agreement({ blueprint: { spec, contract } }: { blueprint: Blueprint }) {
  return (
    <div className={styles.stack}>
      <Suspense fallback={<p className="prose">{spec}</p>}>
        <Markdown text={spec} />
      </Suspense>
      <Lines title={t("What will be delivered")} lines={contract.deliverables} />
      <Lines title={t("It is done when")} lines={contract.acceptance_criteria} />
    </div>
  );
}

function Lines({ title, lines }: { title: string; lines: string[] }) {
  return (
    lines.length > 0 && (
      <div>
        <strong>{title}</strong>
        <ul className={styles.lines}>
          {[...new Set(lines)].map((line) => (
            <li key={line} className="prose">
              {line}
            </li>
          ))}
        </ul>
      </div>
    )
  );
}

export function ChallengeRow({ challenge: { summary, findings, answered } }: { challenge: Challenge }) {
  const detail = answered && (
    <span className="muted">{t("The planner has rewritten the agreement since.")}</span>
  );
  return (
    <Row icon={Swords} title={t("A critical read")} detail={detail}>
      <p className="prose">{summary || (findings.length === 0 && t("It found no gap."))}</p>
      {findings.map((finding) => (
        <FindingLine key={finding.issue} finding={finding}>
          {finding.location}
        </FindingLine>
      ))}
    </Row>
  );
}
