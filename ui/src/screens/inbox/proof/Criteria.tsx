// Each part of "done" with what shows it, then the tests and walk-throughs themselves.

import { CircleCheck, CircleDashed, Eye, FlaskConical, Footprints, Target } from "lucide-react";
import type {
  CriterionEvidence,
  Evidence,
  Item,
  ItemId,
  Proposal,
  Replayed,
  WalkthroughEvidence,
} from "../../../api/protocol";
import { Details } from "../../../components/Details";
import { Message, WithCode } from "../../../components/Message";
import { Row, Rows } from "../../../components/Rows";
import { ListWell } from "../../../components/Well";
import { plural, t } from "../../../text/language";
import { Picture } from "./Comparison";
import { isProof, testOutcome, walkthroughOutcome } from "./outcomes";
import styles from "./Proof.module.css";

export function Criteria({ item, proposal }: { item: Item; proposal: Proposal }) {
  const { proof, done_when, done_evidence } = proposal;
  const hasTests = proof.tests.length > 0 || proof.tests_note !== null;
  if (!done_when && proof.criteria.length === 0 && !hasTests && proof.walkthroughs.length === 0) return null;
  return (
    <section className={styles.pages}>
      <h3>{t("Done when:")}</h3>
      <Rows>
        {proof.criteria.map((criterion) => (
          <Criterion key={criterion.text} {...criterion} />
        ))}
        {/* A change that an earlier release proposed has no criteria. */}
        {proof.criteria.length === 0 && done_when && <Row icon={Target} title={done_when} />}
        {hasTests && <Tests {...proof} />}
        {proof.walkthroughs.map((walkthrough) => (
          <Walkthrough key={walkthrough.title} item={item.id} walkthrough={walkthrough} />
        ))}
      </Rows>
      {done_evidence && <Message muted text={t("The builder says: {done_evidence}", { done_evidence })} />}
    </section>
  );
}

function Criterion({ text, evidence }: CriterionEvidence) {
  const look = evidence.some(({ kind }) => kind !== "picture")
    ? ({ icon: CircleCheck, tone: "good" } as const)
    : evidence.length > 0
      ? ({ icon: Eye, tone: "active" } as const)
      : ({ icon: CircleDashed, tone: "warn" } as const);
  return (
    <Row {...look} title={<WithCode text={text} />}>
      {evidence.length === 0 && <p className="muted">{t("Only the builder says so")}</p>}
      {evidence.map((support) => (
        <p key={support.text} className="prose muted">
          {support.text}
        </p>
      ))}
    </Row>
  );
}

function Tests({ tests, tests_note }: Evidence) {
  const proving = tests.filter(isProof).length;
  const summary =
    tests_note ??
    (proving > 0
      ? t("Fail without the rest of the change, and pass with it: {proving} of {total}", {
          proving,
          total: tests.length,
        })
      : t("None of them is shown to need this change."));
  return (
    <Row
      icon={FlaskConical}
      tone={proving > 0 ? "good" : "plain"}
      title={t("New and changed tests")}
      detail={<span className="muted">{summary}</span>}
    >
      {tests.length > 0 && (
        <Details label={plural(tests.length, "{count} test", "{count} tests")}>
          <ListWell label={t("New and changed tests")} rows={tests} rowKey={({ name }) => name}>
            {(test) => (
              <span className="truncate" title={test.name}>
                {testOutcome(test)} <span className="muted">{test.name}</span>
              </span>
            )}
          </ListWell>
        </Details>
      )}
    </Row>
  );
}

function Walkthrough({ item, walkthrough }: { item: ItemId; walkthrough: WalkthroughEvidence }) {
  const { title, steps, before, after } = walkthrough;
  const { label, tone } = walkthroughOutcome(walkthrough);
  return (
    <Row icon={Footprints} tone={tone} title={title} detail={<span className="muted">{label}</span>}>
      <Details label={plural(steps.length, "{count} step", "{count} steps")}>
        <ol className={styles.steps}>
          {[...steps.entries()].map(([number, step]) => (
            <li key={number} className="prose">
              {step}
            </li>
          ))}
        </ol>
        <div className={styles.ends}>
          {before && <End item={item} label={t("Before")} replayed={before} />}
          {after && <End item={item} label={t("After|a change")} replayed={after} />}
        </div>
      </Details>
    </Row>
  );
}

function End({ item, label, replayed }: { item: ItemId; label: string; replayed: Replayed }) {
  const { failed_step: step, picture, output } = replayed;
  return (
    <figure>
      <figcaption className="muted small">
        {step === null ? label : `${label}: ${t("Fails at step {step}", { step })}`}
      </figcaption>
      {picture && <Picture item={item} path={picture} label={label} />}
      {output && <pre className={styles.output}>{output}</pre>}
    </figure>
  );
}
