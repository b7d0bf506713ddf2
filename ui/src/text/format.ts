// Numbers, sizes and times as people read them.

import type { CommitId, TaskId, Usage } from "../api/protocol";
import { plural, t, worded } from "./language";

const formats = worded((locale) => ({
  number: new Intl.NumberFormat(locale, { maximumFractionDigits: 1 }),
  list: new Intl.ListFormat(locale),
  clock: new Intl.DateTimeFormat(locale, { timeStyle: "short" }),
  day: new Intl.DateTimeFormat(locale, { month: "short", day: "numeric" }),
  money: new Intl.NumberFormat(locale, { style: "currency", currency: "USD" }),
}));

export const dollars = (value: number) =>
  value > 0 && value < 0.01 ? t("under $0.01") : formats().money.format(value);
export const number = (value: number) => formats().number.format(value);
export const list = (words: string[]) => formats().list.format(words);
/** Ends one of the daemon's lines, which have no full stop. */
export const sentence = (line: string) => t("{line}.", { line });
/** An input method gives full-width digits and marks. */
export const halfWidth = (typed: string) => typed.normalize("NFKC");
export const shortCommit = (commit: CommitId) => commit.slice(0, 7);
/** A task's id for after the word "Task", which the id of a contract's task already begins with. */
export const taskNumber = (task: TaskId) => task.replace(/^task-(?=\d+(?: |$))/, "");

export function size(bytes: number): string {
  if (bytes < 1e3) return plural(bytes, "{count} byte", "{count} bytes");
  if (bytes < 1e6) return `${number(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${number(bytes / 1e6)} MB` : `${number(bytes / 1e9)} GB`;
}

export function duration(ms: number): string {
  if (ms < 10_000) return t("{seconds} s", { seconds: number(Math.max(ms, 100) / 1000) });
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return t("{seconds} s", { seconds });
  return minutes < 60
    ? t("{minutes} min {seconds} s", { minutes, seconds: seconds % 60 })
    : t("{hours} h {minutes} min", { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
}

/** An estimate is never finer than a minute. */
export function estimate(total: number): string {
  const [hours, minutes] = [number(Math.floor(total / 60)), total % 60];
  if (total < 60) return t("{minutes} min", { minutes });
  return minutes === 0 ? t("{hours} h", { hours }) : t("{hours} h {minutes} min", { hours, minutes });
}

/** The time for today and the date for any other day, so that it needs no timer to stay true. */
export function when(at: number): string {
  return new Date(at).toDateString() === new Date().toDateString()
    ? formats().clock.format(at)
    : formats().day.format(at);
}

export function dateAndTime(at: number): string {
  return t("{day}, {time}", { day: formats().day.format(at), time: formats().clock.format(at) });
}

export function costOf(usage: Usage): string {
  const tokens = usage.input_tokens + usage.output_tokens;
  if (usage.dollars === null)
    return plural(tokens, "{count} token, price unknown", "{count} tokens, price unknown");
  return plural(tokens, "{cost} at list prices, {count} token", "{cost} at list prices, {count} tokens", {
    cost: dollars(usage.dollars),
  });
}

/** What a task is called in a heading. The task that combines a task graph's steps has the id "all". */
export const taskName = (task: TaskId) =>
  task === "all" ? t("The combined result") : t("Task {task}", { task: taskNumber(task) });

/** A list that names at most `most`, and counts the others. */
export function firstFew(words: string[], most: number): string {
  const others = words.length - most;
  return list(others > 0 ? [...words.slice(0, most), t("{count} more", { count: number(others) })] : words);
}
