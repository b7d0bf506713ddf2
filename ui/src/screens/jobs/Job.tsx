// One job: how it stands and what its observer last said, over its log, its timeline or its settings.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Eye, Pencil } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { read } from "../../api/cache";
import type { WorkloadEvent, WorkloadId, WorkloadSpec, WorkloadView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Notices, Page, Screen } from "../../components/Screen";
import { Segments } from "../../components/Segments";
import { Status } from "../../components/Status";
import { dateAndTime, duration } from "../../text/format";
import { t, worded } from "../../text/language";
import styles from "./Job.module.css";
import { Logs } from "./Logs";
import { TONES, wentWrong, workloadLook } from "./looks";
import { goToWorkload, useSteering } from "./steering";

const VIEWS = worded(() => ({ log: t("Log"), timeline: t("Timeline"), details: t("Details") }));
const PAGE = 50;

/** The person wants a new job like this one. */
type OnChange = (spec: WorkloadSpec) => void;

export function Job({ id, onChange }: { id: WorkloadId; onChange: OnChange }) {
  const query = useQuery(read("workload/read", { workload: id }));
  return <Loaded query={query}>{(workload) => <Shown workload={workload} onChange={onChange} />}</Loaded>;
}

function Shown({ workload, onChange }: { workload: WorkloadView; onChange: OnChange }) {
  const [view, setView] = useState<keyof typeof VIEWS>("log");
  const { error, buttons } = useSteering(workload);
  const views = <Segments label={t("View")} choices={VIEWS} value={view} onChange={setView} />;
  return (
    <Screen
      title={<Status {...workloadLook(workload)} />}
      detail={<span className="truncate">{workload.spec.goal}</span>}
      actions={buttons}
    >
      <Notices>
        {error && <RefusedInline error={error} />}
        {workload.reason && wentWrong(workload) && <Callout tone="bad" title={workload.reason} />}
        {workload.left_running && (
          <Callout tone="warn" title={t("It wrote its success file, and some of its processes are still running.")} />
        )}
        <Observation workload={workload} />
      </Notices>
      {view === "log" ? (
        <Logs workload={workload} views={views} />
      ) : (
        <div className={styles.tools}>{views}</div>
      )}
      {view === "timeline" && <Timeline workload={workload.id} />}
      {view === "details" && <Facts workload={workload} onChange={onChange} />}
    </Screen>
  );
}

export function Observation({ workload }: { workload: WorkloadView }) {
  const { consent, note, observer, observing, state } = workload;
  if (consent) {
    const action = <Button onPress={() => goToWorkload(workload)}>{t("See the request")}</Button>;
    return <Callout tone="warn" title={t("The observer waits for your consent")} action={action} />;
  }
  const name = observer ?? t("The observer");
  if (observing && (state !== "running" || !note)) {
    return <Callout tone="active" title={t("{name} is reading the log…", { name })} />;
  }
  return (
    note && (
      <Callout tone="plain" title={t("{name} says", { name })}>
        <p className="prose">{note.summary}</p>
        {note.recommended_action && <p className="prose muted">{note.recommended_action}</p>}
      </Callout>
    )
  );
}

function Timeline({ workload }: { workload: WorkloadId }) {
  const [limit, setLimit] = useState(PAGE);
  const query = useQuery({
    ...read("workload/events", { workload, limit }),
    placeholderData: keepPreviousData,
  });
  const view = (events: WorkloadEvent[]) => (
    <Page>
      <Rows>
        {events.toReversed().map(({ at, type, tone, text, advice }) => (
          <Row
            key={`${at} ${type} ${text}`}
            {...TONES[tone]}
            {...(tone === "plain" && type.startsWith("worker.") && { icon: Eye })}
            title={<span className={styles.event}>{text}</span>}
            aside={<span className="muted small">{dateAndTime(at)}</span>}
          >
            {advice && <p className="prose muted">{advice}</p>}
          </Row>
        ))}
      </Rows>
      {events.length === limit && <Button onPress={() => setLimit(limit + PAGE)}>{t("Show earlier")}</Button>}
    </Page>
  );
  return <Loaded query={query}>{view}</Loaded>;
}

function Facts({ workload, onChange }: { workload: WorkloadView; onChange: OnChange }) {
  const { id, spec, started_at, ended_at, reason, observer, replaces } = workload;
  const code = (text: string | null) => text && <code className="prose">{text}</code>;
  const time = (seconds: number | null) => seconds && duration(seconds * 1000);
  const facts: Record<string, ReactNode> = {
    [t("Job")]: replaces ? t("{id}, in place of {replaces}", { id, replaces }) : id,
    [t("Goal")]: spec.goal,
    [t("Command")]: code(spec.command),
    [t("Folder")]: code(spec.folder),
    [t("Started")]: dateAndTime(started_at),
    [t("Took")]: ended_at !== null && duration(ended_at - started_at),
    [t("Result")]: reason,
    [t("Logs")]: code(spec.logs.join("\n")),
    [t("Success file")]: code(spec.success_file),
    [t("Failure file")]: code(spec.failure_file),
    [t("Time limit")]: time(spec.limit_seconds) ?? t("None"),
    [t("Looked at every")]: time(spec.interval_seconds),
    [t("Stalled after")]: time(spec.stall_seconds),
    [t("Observer")]: observer ?? t("None"),
  };
  return (
    <Page>
      <dl className={styles.facts}>
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <Fragment key={name}>
                <dt className="muted">{name}</dt>
                <dd className="prose">{value}</dd>
              </Fragment>
            ),
        )}
      </dl>
      <div>
        <Button icon={Pencil} onPress={() => onChange(spec)}>
          {t("Run with changes…")}
        </Button>
      </div>
    </Page>
  );
}
