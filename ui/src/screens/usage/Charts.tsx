// A column for each day, and a bar for each agent, project or task. Every figure is also there as text.

import type { UsageGroup } from "../../api/protocol";
import { ListWell } from "../../components/Well";
import { taskNumber } from "../../text/format";
import { plural, t, worded } from "../../text/language";
import { amount, inWords, MEASURES, type Measure, stated } from "./measures";
import styles from "./Usage.module.css";

// A label is a day of the daemon's calendar, which is read as UTC so that no time zone shifts it.
const formats = worded((locale) => ({
  day: new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", timeZone: "UTC" }),
}));
const dayOf = (day?: UsageGroup) => day && formats().day.format(new Date(day.label));

const largest = (groups: UsageGroup[], measure: Measure) =>
  Math.max(0, ...groups.map(({ totals }) => amount(totals, measure)));
const share = (value: number, most: number) => `${most > 0 ? (100 * value) / most : 0}%`;

export function DayChart({ days, measure }: { days: UsageGroup[]; measure: Measure }) {
  const most = largest(days, measure);
  return (
    <figure className={styles.chart}>
      <span className="muted small">{most > 0 ? inWords(most, measure) : t("Nothing to show")}</span>
      <ol className={styles.columns} aria-label={t("{measure} by day", { measure: MEASURES()[measure] })}>
        {days.map((day) => {
          const value = amount(day.totals, measure);
          const words = `${dayOf(day)}: ${stated(day.totals, measure)}, ${plural(day.totals.calls, "{count} call", "{count} calls")}`;
          return (
            <li key={day.label} title={words} aria-label={words} aria-hidden={day.totals.calls === 0}>
              {value > 0 && <span style={{ height: share(value, most) }} />}
            </li>
          );
        })}
      </ol>
      <figcaption className={`${styles.ends} muted small`}>
        <span>{days.length > 1 && dayOf(days[0])}</span>
        <span>{dayOf(days.at(-1))}</span>
      </figcaption>
    </figure>
  );
}

export function Shares({ groups, measure }: { groups: UsageGroup[]; measure: Measure }) {
  const most = largest(groups, measure);
  // Two projects or tasks can have the same name.
  const rows = groups.map((group, at) => ({ ...group, key: String(at) }));
  rows.sort((a, b) => amount(b.totals, measure) - amount(a.totals, measure));
  return (
    <ListWell label={MEASURES()[measure]} rows={rows} rowKey={({ key }) => key}>
      {({ label, totals }) => (
        <span className={styles.share}>
          <span className="truncate" title={taskNumber(label)}>
            {taskNumber(label)}
          </span>
          <span className={styles.bar} style={{ width: share(amount(totals, measure), most) }} />
          <span className="muted">{plural(totals.calls, "{count} call", "{count} calls")}</span>
          <span>{stated(totals, measure)}</span>
        </span>
      )}
    </ListWell>
  );
}
