// What a run came to. Everything here was measured or checked; nothing is an agent's word.

import { useMutation, useQuery } from "@tanstack/react-query";
import { Clock, Coins, Download, Gauge, ListChecks, TriangleAlert } from "lucide-react";
import { call, read } from "../../../api/cache";
import type { CheckResult, CriterionEvidence, Report as Figures, RunId } from "../../../api/protocol";
import { saveAs } from "../../../api/shell";
import { Button } from "../../../components/Button";
import { CheckRow } from "../../../components/CheckRow";
import { CHECK_OUTCOMES } from "../../../components/checks";
import { Loaded, RefusedInline } from "../../../components/Refused";
import { Row, Rows } from "../../../components/Rows";
import { Page, Section } from "../../../components/Screen";
import { Tag } from "../../../components/Status";
import { ListWell } from "../../../components/Well";
import { Messages } from "../../../features/tasks/Team";
import { costOf, duration, estimate, number, taskNumber } from "../../../text/format";
import { plural, t } from "../../../text/language";
import { AgentLanes } from "./AgentLanes";

export function Report({ run }: { run: RunId }) {
  return (
    <Loaded query={useQuery(read("run/report", { run }))}>{(report) => <Whole report={report} />}</Loaded>
  );
}

function Whole({ report }: { report: Figures }) {
  const { summary, landed, remaining, waves, turns, messages } = report;
  const save = useMutation({
    mutationFn: () =>
      saveAs(`report-${summary.id}.md`, (to) =>
        call("report/export", { run: summary.id, to }).then(() => to),
      ),
  });
  const saving = (
    <Button variant="quiet" icon={Download} isPending={save.isPending} onPress={() => save.mutate()}>
      {t("Save as Markdown")}
    </Button>
  );
  return (
    <Page>
      <Section
        title={plural(summary.total, "{done} of {count} task done", "{done} of {count} tasks done", {
          done: number(summary.done),
        })}
        aside={saving}
      >
        {save.error && <RefusedInline error={save.error} />}
        <p className="muted" role="status">
          {plural(
            report.files,
            "{count} file changed on {branch}, +{added} −{removed} lines.",
            "{count} files changed on {branch}, +{added} −{removed} lines.",
            { branch: summary.branch, added: number(report.added), removed: number(report.removed) },
          )}{" "}
          {save.data && t("Saved as {path}", { path: save.data })}
        </p>
        <Facts report={report} />
      </Section>
      {landed.length > 0 && (
        <Section title={t("Landed")}>
          <ListWell label={t("Landed")} rows={landed} rowKey={({ task }) => task}>
            {({ task, title, co_author, unverified, criteria }) => (
              <>
                <span className="muted">{task}</span>
                <span className="truncate" style={{ flex: 1 }}>
                  {title}
                </span>
                {unverified && (
                  <Tag tone="bad" title={unverified}>
                    {t("Not verified")}
                  </Tag>
                )}
                {criteria.length > 0 && (
                  <Tag
                    tone={criteria.every(hasEvidence) ? "good" : "warn"}
                    title={criteria.map(describeCriterion).join("\n")}
                  >
                    {t("Evidence for {shown} of {total}", {
                      shown: criteria.filter(hasEvidence).length,
                      total: criteria.length,
                    })}
                  </Tag>
                )}
                {co_author && (
                  <span className="truncate muted small">
                    {t("with {name}", { name: co_author.replace(/ <.*/, "") })}
                  </span>
                )}
              </>
            )}
          </ListWell>
        </Section>
      )}
      {remaining.length > 0 && (
        <Section title={t("Remaining")}>
          <ListWell label={t("Remaining")} rows={remaining} rowKey={({ task }) => task}>
            {({ task, title, standing }) => (
              <>
                <span className="muted">{task}</span>
                <span className="truncate">{title}</span>
                <span className="truncate muted small" title={standing}>
                  {standing}
                </span>
              </>
            )}
          </ListWell>
        </Section>
      )}
      {turns.length > 0 && <AgentLanes turns={turns} />}
      {waves.length > 1 && (
        <Section title={t("Stages")}>
          <ListWell
            label={t("Stages")}
            rows={waves.map((wave, at) => ({ ...wave, name: t("Stage {stage}", { stage: at + 1 }) }))}
            rowKey={({ name }) => name}
          >
            {({ name, tasks, working_ms }) => (
              <>
                <span>{name}</span>
                <span className="truncate muted" style={{ flex: 1 }}>
                  {t("Task {task}", { task: tasks.map(taskNumber).join(", ") })}
                </span>
                <span className="muted small">
                  {working_ms > 0 && t("slowest {time}", { time: duration(working_ms) })}
                </span>
              </>
            )}
          </ListWell>
        </Section>
      )}
      <Messages messages={messages} />
    </Page>
  );
}

function closingTitle({ passed, remark }: CheckResult): string {
  if (remark === "already_failing") return t("Still fails as it did before this run");
  if (remark) return CHECK_OUTCOMES()[remark].label;
  return passed ? t("Passed with everything in") : t("Failed with everything in");
}

function Facts({ report }: { report: Figures }) {
  const { closing, gates, coverage, estimate: planned, usage } = report;
  const muted = (text: string) => <span className="muted">{text}</span>;
  return (
    <Rows>
      {closing?.map((check) => (
        <CheckRow key={`${check.job} ${check.command}`} check={check} look={{ label: closingTitle(check) }} />
      )) ?? <Row icon={TriangleAlert} tone="warn" title={t("No check has run with everything in")} />}
      {gates.map(({ name, passed, failed }) => (
        <Row
          key={name}
          icon={ListChecks}
          title={name}
          detail={muted(t("{passed} passed, {failed} did not", { passed, failed }))}
        />
      ))}
      {coverage !== null && (
        <Row
          icon={Gauge}
          title={t("Coverage|of tests")}
          detail={muted(t("{coverage}%, as the checks print it", { coverage: number(coverage) }))}
        />
      )}
      {report.working_ms > 0 && (
        <Row
          icon={Clock}
          title={t("Time")}
          detail={muted(
            t("{time}; {sequential} one job after another", {
              time: duration(report.working_ms),
              sequential: duration(report.sequential_ms),
            }),
          )}
        >
          {report.speedup !== null && (
            <p className="muted">{t("Speed-up: {speedup}×", { speedup: number(report.speedup) })}</p>
          )}
          {planned && (
            <p className="muted">
              {t("The plan estimated {parallel}, or {sequential} in sequence.", {
                parallel: estimate(planned.parallel_minutes),
                sequential: estimate(planned.sequential_minutes),
              })}
            </p>
          )}
        </Row>
      )}
      <Row
        icon={Coins}
        title={t("Cost")}
        detail={muted(usage ? costOf(usage) : t("No agent reported what it used"))}
      />
    </Rows>
  );
}

const hasEvidence = ({ evidence }: CriterionEvidence) => evidence.length > 0;

const describeCriterion = ({ text, evidence }: CriterionEvidence) =>
  `${text}: ${evidence.map((support) => support.text).join("; ") || t("Only the builder says so")}`;
