// What the person is told of, and how the app stays around. These hold for every project.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { cache, read, useCall } from "../../api/cache";
import type { NotificationSettings, QuietHours } from "../../api/protocol";
import { startAtLogin } from "../../api/shell";
import { Checkbox, TextField } from "../../components/Fields";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { halfWidth } from "../../text/format";
import { type KeyOf, t, worded } from "../../text/language";
import styles from "./Notifications.module.css";

const KINDS = worded(() => ({
  decisions: t("Something needs my decision"),
  failures: t("A job fails, times out or is interrupted"),
  completions: t("A run or a job finishes"),
}));
const NIGHT: QuietHours = { from: 22 * 60, until: 7 * 60 };

export function Notifications() {
  const query = useQuery({ ...read("attention/read", {}), gcTime: 0 });
  return <Loaded query={query}>{({ settings }) => <Form saved={settings} />}</Loaded>;
}

function Form({ saved }: { saved: NotificationSettings }) {
  const configure = useCall("notification/configure");
  const [accepted, setAccepted] = useState(saved);
  const settings = configure.isPending ? configure.variables.settings : accepted;
  const change = (changes: Partial<NotificationSettings>) => {
    const wanted = { ...settings, ...changes };
    configure.mutate({ settings: wanted }, { onSuccess: () => setAccepted(wanted) });
  };
  const tick = (name: KeyOf<typeof KINDS> | "keep_awake") => ({
    isSelected: settings[name],
    onChange: (on: boolean) => change({ [name]: on }),
  });
  const quiet = settings.quiet_hours;
  return (
    <>
      <Section title={t("Notify me when")}>
        {(Object.keys(KINDS()) as KeyOf<typeof KINDS>[]).map((kind) => (
          <Checkbox key={kind} {...tick(kind)}>
            {KINDS()[kind]}
          </Checkbox>
        ))}
        <Checkbox isSelected={quiet !== null} onChange={(on) => change({ quiet_hours: on ? NIGHT : null })}>
          {t("Hold them during quiet hours, and tell me afterwards")}
        </Checkbox>
        {quiet && (
          <div className={styles.hours}>
            <Time
              label={t("From")}
              minutes={quiet.from}
              onChange={(from) => change({ quiet_hours: { ...quiet, from } })}
            />
            <Time
              label={t("Until")}
              minutes={quiet.until}
              onChange={(until) => change({ quiet_hours: { ...quiet, until } })}
            />
          </div>
        )}
        {configure.error && <RefusedInline error={configure.error} />}
      </Section>
      <Section title={t("In the background")}>
        <Checkbox {...tick("keep_awake")}>{t("Keep this computer awake while work runs")}</Checkbox>
        <StartAtLogin />
      </Section>
    </>
  );
}

function Time({
  label,
  minutes,
  onChange,
}: {
  label: string;
  minutes: number;
  onChange: (minutes: number) => void;
}) {
  const [draft, setDraft] = useState<string>();
  const shown = [Math.floor(minutes / 60), minutes % 60]
    .map((part) => String(part).padStart(2, "0"))
    .join(":");
  const type = (text: string) => {
    setDraft(text);
    const time = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(halfWidth(text).trim());
    if (time) onChange(Number(time[1]) * 60 + Number(time[2]));
  };
  return (
    <TextField label={label} value={draft ?? shown} onChange={type} onBlur={() => setDraft(undefined)} />
  );
}

function StartAtLogin() {
  const queryKey = ["start_at_login"];
  const query = useQuery({ queryKey, queryFn: () => startAtLogin() });
  const change = useMutation({
    mutationFn: startAtLogin,
    onSuccess: (on) => cache.setQueryData(queryKey, on),
  });
  const error = change.error ?? query.error;
  return (
    <>
      <Checkbox isSelected={query.data ?? false} onChange={(on) => change.mutate(on)}>
        {t("Start Nodgate in the tray when I log in")}
      </Checkbox>
      {error && <RefusedInline error={error} />}
    </>
  );
}
