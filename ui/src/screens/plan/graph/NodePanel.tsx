// One node: who gets it and why, why the others cannot, its checks and its risks. Scores are a click further.

import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Breakdown, Candidate, NodeAssignment, RiskManifest, WorkerId } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Details } from "../../../components/Details";
import { Tag } from "../../../components/Status";
import { list, sentence } from "../../../text/format";
import { type KeyOf, t, worded } from "../../../text/language";
import { trackRecord } from "../../../text/trackRecord";
import { Panel, PanelHeading } from "../Layout";
import type { NodeProps } from "./NodeCard";
import styles from "./NodePanel.module.css";

const PARTS = worded(
  (): Record<Exclude<keyof Breakdown, "total">, string> => ({
    soft_capability: t("Skill at this work"),
    preference_bias: t("Your preference"),
    quality_evidence: t("Past results"),
    uncertainty: t("Little evidence"),
    operational_risk: t("Repeated failures"),
    expected_cost: t("Cost"),
    expected_tokens: t("Tokens"),
    expected_latency: t("Time"),
  }),
);

interface Props extends NodeProps {
  onPin: (worker?: WorkerId) => void;
  onClose: () => void;
}

export function NodePanel({ node, assignment, onPin, onClose }: Props) {
  return (
    <Panel label={t("Step {id}", { id: node.id })}>
      <PanelHeading title={<span title={node.objective}>{node.objective}</span>}>
        <Button variant="quiet" icon={X} aria-label={t("Close")} onPress={onClose} />
      </PanelHeading>
      <div className={styles.parts}>
        {!assignment && (
          <p className="muted">
            {t("This comes to your Inbox as a question. Later steps are told your answer.")}
          </p>
        )}
        {assignment && <Candidates assignment={assignment} onPin={onPin} />}
        {assignment && (
          <Part title={t("How it is checked")}>
            <ul className={styles.list}>
              {node.checks.map(({ template, meaning }) => (
                <li key={template}>{meaning}</li>
              ))}
              {node.judged.map((criterion) => (
                <li key={criterion}>{t("A reviewer judges: {criterion}", { criterion })}</li>
              ))}
            </ul>
            <p className="muted small">
              {node.escalates
                ? t("If that cannot be decided, you are asked.")
                : t("If that cannot be decided, the step fails.")}
            </p>
          </Part>
        )}
        {assignment?.risk_manifest && <Risks risks={assignment.risk_manifest} />}
      </div>
    </Panel>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className={styles.part} aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function Candidates({ assignment, onPin }: { assignment: NodeAssignment } & Pick<Props, "onPin">) {
  const { candidates, worker_id, pinned, why, confidence } = assignment;
  const eligible = candidates.filter((candidate) => candidate.eligible);
  const excluded = candidates.filter((candidate) => !candidate.eligible);
  const sizes = eligible.flatMap(({ breakdown }) => Object.values(breakdown ?? {}).map(Math.abs));
  const scale = Math.max(1, ...sizes);
  return (
    <>
      <Part title={t("Who gets it")}>
        <p className="prose muted">{why}</p>
        {pinned && worker_id === null && <Button onPress={() => onPin()}>{t("Choose for me")}</Button>}
        {eligible.map((candidate) => {
          const chosen = candidate.worker_id === worker_id;
          const held = chosen && pinned;
          return (
            <Score
              key={candidate.worker_id}
              candidate={candidate}
              scale={scale}
              chosen={chosen}
              confidence={confidence}
            >
              {held && (
                <Button variant="quiet" onPress={() => onPin()}>
                  {t("Choose for me")}
                </Button>
              )}
              {!held && (
                <Button variant="quiet" onPress={() => onPin(candidate.worker_id)}>
                  {chosen ? t("Use no other") : t("Use {name}", { name: candidate.name })}
                </Button>
              )}
            </Score>
          );
        })}
      </Part>
      {excluded.length > 0 && (
        <Part title={t("Who cannot")}>
          {excluded.map(({ worker_id, name, reasons }) => (
            <p key={worker_id} className="prose">
              {name}: <span className="muted">{sentence(reasons.join("; "))}</span>
            </p>
          ))}
        </Part>
      )}
    </>
  );
}

function Score({
  candidate,
  scale,
  chosen,
  confidence,
  children,
}: {
  candidate: Candidate;
  scale: number;
  chosen: boolean;
  confidence: number;
  children: ReactNode;
}) {
  const { name, breakdown, record } = candidate;
  const parts = (Object.keys(PARTS()) as KeyOf<typeof PARTS>[]).filter((part) => breakdown?.[part]);
  return (
    <div>
      <div className={styles.line}>
        <strong className="truncate">{name}</strong>
        <span className={styles.rest}>{chosen && <Tag tone="active">{t("Chosen")}</Tag>}</span>
        {children}
      </div>
      <p className="muted small">{trackRecord(record)}</p>
      <Details label={t("Details")}>
        <Bar label={t("Score")} value={breakdown?.total ?? 0} scale={scale} strong={chosen} />
        {parts.map((part) => (
          <Bar key={part} label={PARTS()[part]} value={breakdown?.[part] ?? 0} scale={scale} />
        ))}
        {chosen && (
          <p className="muted small">
            {t("Confidence: {percent}%.", { percent: Math.round(confidence * 100) })}
          </p>
        )}
      </Details>
    </div>
  );
}

function Bar({
  label,
  value,
  scale,
  strong,
}: {
  label: string;
  value: number;
  scale: number;
  strong?: boolean;
}) {
  return (
    <div className={styles.bar}>
      <span className="muted">{label}</span>
      <span className={styles.track} aria-hidden>
        <span
          data-against={value < 0}
          data-strong={strong}
          style={{ width: `${(Math.abs(value) / scale) * 100}%` }}
        />
      </span>
      <span className={styles.number}>{value.toFixed(2).replace("-", "−")}</span>
    </div>
  );
}

function Risks({ risks }: { risks: RiskManifest }) {
  const paths = (paths: string[]) =>
    list(paths.map((path) => (path === "." ? t("the whole project") : path)));
  const facts = {
    [t("Goes to")]:
      risks.provider === "local" ? t("This computer only") : `${risks.provider} (${risks.destination})`,
    [t("Or else")]: list(risks.fallback_destinations),
    [t("Sees")]: paths(risks.transmitted_paths),
    [t("May change")]: paths(risks.write_paths) || t("Nothing"),
    [t("Runs|these commands")]: risks.commands.join("\n"),
  };
  return (
    <Part title={t("What is at stake")}>
      <dl className={styles.facts}>
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt className="muted">{name}</dt>
                <dd className="prose">{value}</dd>
              </div>
            ),
        )}
      </dl>
    </Part>
  );
}
