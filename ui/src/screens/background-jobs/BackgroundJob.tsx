// One job: how it stands and what its observer last said, over its log, its timeline or its settings.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Eye, Pencil } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { read } from "../../api/cache";
import type {
  BackgroundJobEvent,
  BackgroundJobId,
  BackgroundJobSpec,
  BackgroundJobView,
} from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Notices, Page, Screen } from "../../components/Screen";
import { Segments } from "../../components/Segments";
import { Status } from "../../components/Status";
import { backgroundJobLook, TONES, wentWrong } from "../../features/background-jobs/looks";
import { Observation } from "../../features/background-jobs/Observation";
import { useSteering } from "../../features/background-jobs/steering";
import { dateAndTime, duration } from "../../text/format";
import { type KeyOf, t, worded } from "../../text/language";
import styles from "./BackgroundJob.module.css";
import { Logs } from "./Logs";

const VIEWS = worded(() => ({ log: t("Log"), timeline: t("Timeline"), details: t("Details") }));
const PAGE = 50;

/** The person wants a new job like this one. */
type OnChange = (spec: BackgroundJobSpec) => void;

export function BackgroundJob({ id, onChange }: { id: BackgroundJobId; onChange: OnChange }) {
  const query = useQuery(read("workload/read", { workload: id }));
  return (
    <Loaded query={query}>
      {(backgroundJob) => <Shown backgroundJob={backgroundJob} onChange={onChange} />}
    </Loaded>
  );
}

function Shown({ backgroundJob, onChange }: { backgroundJob: BackgroundJobView; onChange: OnChange }) {
  const [view, setView] = useState<KeyOf<typeof VIEWS>>("log");
  const { error, buttons } = useSteering(backgroundJob);
  const views = <Segments label={t("View")} choices={VIEWS()} value={view} onChange={setView} />;
  return (
    <Screen
      title={<Status {...backgroundJobLook(backgroundJob)} />}
      detail={<span className="truncate">{backgroundJob.spec.goal}</span>}
      actions={buttons}
    >
      <Notices>
        {error && <RefusedInline error={error} />}
        {backgroundJob.reason && wentWrong(backgroundJob) && (
          <Callout tone="bad" title={backgroundJob.reason} />
        )}
        {backgroundJob.left_running && (
          <Callout tone="warn" title={t("It said that it worked, and parts of it are still running.")} />
        )}
        <Observation backgroundJob={backgroundJob} />
      </Notices>
      {view === "log" ? (
        <Logs backgroundJob={backgroundJob} views={views} />
      ) : (
        <div className={styles.tools}>{views}</div>
      )}
      {view === "timeline" && <Timeline backgroundJob={backgroundJob.id} />}
      {view === "details" && <Facts backgroundJob={backgroundJob} onChange={onChange} />}
    </Screen>
  );
}

function Timeline({ backgroundJob }: { backgroundJob: BackgroundJobId }) {
  const [limit, setLimit] = useState(PAGE);
  const query = useQuery({
    ...read("workload/events", { workload: backgroundJob, limit }),
    placeholderData: keepPreviousData,
  });
  const view = (events: BackgroundJobEvent[]) => (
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

function Facts({ backgroundJob, onChange }: { backgroundJob: BackgroundJobView; onChange: OnChange }) {
  const { id, spec, started_at, ended_at, reason, observer, replaces } = backgroundJob;
  const code = (text: string | null) => text && <code className="prose">{text}</code>;
  const time = (seconds: number | null) => seconds && duration(seconds * 1000);
  const facts: Record<string, ReactNode> = {
    [t("Job")]: replaces ? t("{id}, in place of {replaces}", { id, replaces }) : id,
    [t("Goal")]: spec.goal,
    [t("Command")]: code(spec.command),
    [t("Where it runs")]: spec.runner,
    [t("Folder")]: code(spec.folder),
    [t("Started")]: dateAndTime(started_at),
    [t("Took")]: ended_at !== null && duration(ended_at - started_at),
    [t("Result")]: reason,
    [t("Exit code")]: backgroundJob.exit_code?.toString(),
    [t("Logs")]: code(spec.logs.join("\n")),
    [t("File that means it worked")]: code(spec.success_file),
    [t("File that means it failed")]: code(spec.failure_file),
    [t("Time limit")]: time(spec.limit_seconds) ?? t("None"),
    [t("Looked at every")]: time(spec.interval_seconds),
    [t("Stalled after")]: time(spec.stall_seconds),
    [t("Who watches it")]: observer ?? t("None"),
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
