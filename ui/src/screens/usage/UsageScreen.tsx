// Tokens, cost and time: in sum, by day and by who or what used them, and call by call.

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { ChartColumn, Download } from "lucide-react";
import { useState } from "react";
import { call, read } from "../../api/cache";
import type { CallFilter, Project, Totals, UsageReport } from "../../api/protocol";
import { saveAs } from "../../api/shell";
import { Button } from "../../components/Button";
import { Placeholder } from "../../components/Placeholder";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Page, Screen, Section } from "../../components/Screen";
import { Segments } from "../../components/Segments";
import { number } from "../../text/format";
import { type KeyOf, plural, t, worded } from "../../text/language";
import { CallLog } from "./CallLog";
import { DayChart, Shares } from "./Charts";
import { MEASURES, type Measure, stated, unknown } from "./measures";
import styles from "./Usage.module.css";

const PERIODS = worded(() => ({ week: t("7 days"), month: t("30 days"), ever: t("All time") }));
const DAYS = { week: 7, month: 30, ever: null };
const SCOPES = worded(() => ({ all: t("All projects"), one: t("This project") }));
const GROUPS = worded(() => ({ by_worker: t("Agent"), by_project: t("Project"), by_task: t("Task") }));
const HEADINGS = worded(() => ({
  by_worker: t("By agent"),
  by_project: t("By project"),
  by_task: t("By task"),
}));

export function UsageScreen({ project }: { project: Project }) {
  const [period, setPeriod] = useState<KeyOf<typeof PERIODS>>("month");
  const [scope, setScope] = useState<KeyOf<typeof SCOPES>>("all");
  const [narrowed, setNarrowed] = useState({ search: "", failed_only: false });
  const shown: CallFilter = {
    project: scope === "one" ? project.id : null,
    days: DAYS[period],
    search: "",
    failed_only: false,
  };
  const logged = { ...shown, ...narrowed };
  const report = useQuery({ ...read("usage/read", { filter: shown }), placeholderData: keepPreviousData });
  const save = useMutation({
    mutationFn: () => saveAs("nodgate-usage.csv", (to) => call("usage/export", { filter: logged, to })),
  });

  const actions = (
    <>
      <Segments label={t("Projects")} choices={SCOPES()} value={scope} onChange={setScope} />
      <Segments label={t("Period")} choices={PERIODS()} value={period} onChange={setPeriod} />
    </>
  );
  const exporting = (
    <div className={styles.line}>
      <span className="muted small" role="status">
        {typeof save.data === "number" && plural(save.data, "Saved {count} call.", "Saved {count} calls.")}
      </span>
      <Button icon={Download} isPending={save.isPending} onPress={() => save.mutate()}>
        {t("Export CSV")}
      </Button>
    </div>
  );
  return (
    <Screen title={t("Usage")} actions={actions}>
      <Loaded query={report}>
        {(usage) =>
          usage.totals.calls === 0 ? (
            <Placeholder icon={ChartColumn} title={t("No calls in this period")}>
              <p className="muted">
                {t("Once agents have worked, their tokens, cost and time are shown here.")}
              </p>
            </Placeholder>
          ) : (
            <Page>
              <Sums totals={usage.totals} />
              <Breakdown usage={usage} />
              <Section title={t("Calls")} aside={exporting}>
                {save.error && <RefusedInline error={save.error} />}
                <CallLog filter={logged} onNarrow={setNarrowed} />
              </Section>
            </Page>
          )
        }
      </Loaded>
    </Screen>
  );
}

function Sums({ totals }: { totals: Totals }) {
  const lacking = (measure: Measure) =>
    unknown(totals, measure) > 0 &&
    plural(unknown(totals, measure), "Not known for {count} call", "Not known for {count} calls");
  const sums: [string, string, (string | false)[]][] = [
    [
      t("Tokens"),
      stated(totals, "tokens"),
      totals.counted > 0
        ? [
            t("{count} in", { count: number(totals.input_tokens) }),
            t("{count} of those reused", { count: number(totals.cached_tokens) }),
            t("{count} out", { count: number(totals.output_tokens) }),
            lacking("tokens"),
          ]
        : [lacking("tokens")],
    ],
    [
      t("Estimated cost"),
      stated(totals, "cost"),
      [totals.priced > 0 && t("At list prices, also under a subscription"), lacking("cost")],
    ],
    [t("Agents' time"), stated(totals, "time"), [plural(totals.calls, "{count} call", "{count} calls")]],
    [
      t("Reading saved"),
      number(totals.kept_out_tokens),
      [t("Tokens that agents read and did not hand back; an estimate")],
    ],
  ];
  return (
    <dl className={styles.sums}>
      {sums.map(([name, value, notes]) => (
        <div key={name}>
          <dt className="muted">{name}</dt>
          <dd className={styles.figure}>{value}</dd>
          {notes.map(
            (note) =>
              note && (
                <dd key={note} className="muted small">
                  {note}
                </dd>
              ),
          )}
        </div>
      ))}
    </dl>
  );
}

function Breakdown({ usage }: { usage: UsageReport }) {
  const [measure, setMeasure] = useState<Measure>(usage.totals.counted > 0 ? "tokens" : "time");
  const [group, setGroup] = useState<KeyOf<typeof GROUPS>>("by_worker");
  return (
    <>
      <Section
        title={t("By day")}
        aside={<Segments label={t("Measure")} choices={MEASURES()} value={measure} onChange={setMeasure} />}
      >
        <DayChart days={usage.by_day} measure={measure} />
      </Section>
      <Section
        title={HEADINGS()[group]}
        aside={<Segments label={t("Group")} choices={GROUPS()} value={group} onChange={setGroup} />}
      >
        <Shares groups={usage[group]} measure={measure} />
      </Section>
    </>
  );
}
