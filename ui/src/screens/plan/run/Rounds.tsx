// A contract run's trail: each task's scores over time, and all that one round agreed, checked and found.

import { FileCheck, GitCompareArrows, Hammer, ListChecks, Wrench } from "lucide-react";
import { useState } from "react";
import { Button as Pressable } from "react-aria-components";
import type { Round, TaskTrail, TaskView, Trail, Triage } from "../../../api/protocol";
import { CheckRow } from "../../../components/CheckRow";
import { outcomeOf } from "../../../components/checks";
import { Details } from "../../../components/Details";
import { FindingLine } from "../../../components/FindingLine";
import { Placeholder } from "../../../components/Placeholder";
import { ReviewRow } from "../../../components/ReviewRow";
import { Row, Rows } from "../../../components/Rows";
import { Page, Section } from "../../../components/Screen";
import { Status } from "../../../components/Status";
import { taskLook } from "../../../components/states";
import { Transcript } from "../../../components/Transcript";
import { Well } from "../../../components/Well";
import { Agreement, ChallengeRow } from "../../../features/contract/Agreement";
import { taskNumber } from "../../../text/format";
import { type KeyOf, t, worded } from "../../../text/language";
import styles from "./Rounds.module.css";

const HIGHEST = 5;
const DIMENSIONS = worded(() => ({
  completeness: t("Completeness"),
  quality: t("Quality"),
  regression: t("Breaks nothing"),
  design: t("Design"),
}));

export function Rounds({ trail: { tasks, threshold }, views }: { trail: Trail; views: TaskView[] }) {
  const begun = tasks.filter(({ rounds }) => rounds.length > 0);
  if (begun.length === 0) {
    return (
      <Placeholder icon={ListChecks} title={t("No round has begun")}>
        <p className="muted">{t("Each round shows here once its agreement is written.")}</p>
      </Placeholder>
    );
  }
  return (
    <Page>
      {begun.map((task) => (
        <TaskRounds
          key={task.task}
          task={task}
          view={views.find(({ id }) => id === task.task)}
          threshold={threshold}
          isOpen={task === begun.at(-1)}
        />
      ))}
    </Page>
  );
}

interface TaskProps {
  task: TaskTrail;
  view?: TaskView;
  threshold: number;
  isOpen: boolean;
}

function TaskRounds({ task, view, threshold, isOpen }: TaskProps) {
  const [picked, pick] = useState<number>();
  const { rounds, requirement, state } = task;
  const shown = rounds.find(({ number }) => number === picked) ?? (isOpen ? rounds.at(-1) : undefined);
  return (
    <Section
      title={`${taskNumber(task.task)}: ${view?.title ?? requirement.split("\n", 1)[0]}`}
      aside={<Status {...taskLook({ state, pause: view?.pause ?? null })} />}
    >
      <p className="muted small">
        {t("Each bar shows how good the reviewers found a round. It has to reach the line.")}
      </p>
      <div className={styles.chart}>
        {rounds.map((round) => (
          <Score
            key={round.number}
            round={round}
            threshold={threshold}
            isShown={round === shown}
            onPress={pick}
          />
        ))}
      </div>
      {shown && (
        <OneRound
          key={shown.number}
          round={shown}
          threshold={threshold}
          earlier={rounds.slice(0, rounds.indexOf(shown))}
        />
      )}
    </Section>
  );
}

interface ScoreProps {
  round: Round;
  threshold: number;
  isShown: boolean;
  onPress: (round: number) => void;
}

function Score({ round: { number, scores, checks }, threshold, isShown, onPress }: ScoreProps) {
  const height = (score: number) => ({ height: `${(100 * score) / HIGHEST}%` });
  const unscored = checks.map(outcomeOf).includes("failed") ? t("Check failed") : t("Not reviewed");
  const isLow = scores !== null && scores.weighted < threshold;
  const verdict = isLow ? t("Not good enough yet") : t("Good enough");
  return (
    <Pressable className={styles.score} aria-pressed={isShown} onPress={() => onPress(number)}>
      <span className={styles.plot}>
        {scores && <span className={styles.bar} data-low={isLow} style={height(scores.weighted)} />}
        <span className={styles.threshold} style={height(threshold)} />
      </span>
      <strong>{scores ? verdict : unscored}</strong>{" "}
      <span className="muted small">{t("Round {number}", { number })}</span>
    </Pressable>
  );
}

function OneRound({ round, earlier, threshold }: { round: Round; earlier: Round[]; threshold: number }) {
  const { challenge, fixes, build, checks, triage, scores, reviews } = round;
  const blueprint = [...earlier, round].findLast((round) => round.blueprint)?.blueprint;
  return (
    <Rows>
      {blueprint && (
        <Row
          icon={FileCheck}
          title={t("Agreement")}
          detail={!round.blueprint && <span className="muted">{t("Unchanged")}</span>}
        >
          {build ? (
            <Details label={t("Read it")}>
              <Agreement blueprint={blueprint} />
            </Details>
          ) : (
            <Agreement blueprint={blueprint} />
          )}
        </Row>
      )}
      {challenge && <ChallengeRow challenge={challenge} />}
      {fixes.length > 0 && (
        <Row icon={Wrench} title={t("Started to fix")}>
          {fixes.map((finding) => (
            <FindingLine key={`${finding.location} ${finding.issue}`} finding={finding}>
              {finding.location}
            </FindingLine>
          ))}
        </Row>
      )}
      {build && (
        <Row icon={Hammer} title={t("Build|what the builder did")}>
          <Details label={t("Show the log")}>
            <Well>
              <Transcript job={build} label={t("Build log")} />
            </Well>
          </Details>
        </Row>
      )}
      {checks.map((check) => (
        <CheckRow key={check.job} check={check} />
      ))}
      {triage && <Triaged triage={triage} />}
      {scores && (
        <Row icon={ListChecks} title={t("How the reviewers rated it")}>
          <Details label={t("Details")}>
            <p className="muted small">
              {t("{score} out of {highest}, where {threshold} passes.", {
                score: scores.weighted.toFixed(2),
                highest: HIGHEST,
                threshold,
              })}
            </p>
            <dl className={styles.dimensions}>
              {(Object.keys(DIMENSIONS()) as KeyOf<typeof DIMENSIONS>[]).map((name) => (
                <div key={name}>
                  <dt className="muted">{DIMENSIONS()[name]}</dt>
                  <dd>{scores[name]}</dd>
                </div>
              ))}
            </dl>
          </Details>
        </Row>
      )}
      {reviews.map((review) => (
        <ReviewRow key={review.lens} review={review} fixes={0} link={(text) => text} />
      ))}
    </Rows>
  );
}

function Triaged({ triage }: { triage: Triage }) {
  const title = triage.failed_before
    ? t("The check fails without this change too")
    : t("This failure is new");
  const lines = (label: string, lines: string[]) =>
    [...new Set(lines)].map((line) => (
      <p key={line} className="prose">
        <span className="muted">{label}:</span> <code>{line}</code>
      </p>
    ));
  return (
    <Row icon={GitCompareArrows} tone="warn" title={title}>
      {lines(t("New|failures"), triage.new)}
      {lines(t("Already failing"), triage.already_failing)}
    </Row>
  );
}
