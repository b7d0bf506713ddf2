// Money, counts and lengths of time as people type them. What has two readings is refused.
// The command line follows the same rules, and `tests/amounts.json` holds both to them.

import { halfWidth } from "./format";
import { t } from "./language";

/** "ambiguous" is for a mark that could be a decimal point or part the thousands. */
export type Reading = number | "unreadable" | "ambiguous";

const LARGEST = 1e12;
const MULTIPLES: Record<string, number> = { k: 1e3, m: 1e6, b: 1e9, 万: 1e4, 億: 1e8, 亿: 1e8 };
const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?|秒)$/, 1],
  [/^(m|mins?|minutes?|分|分钟)$/, 60],
  [/^(h|hrs?|hours?|時間|小时)$/, 3_600],
  [/^(d|days?|日|天)$/, 86_400],
];

const plain = (text: string) => halfWidth(text).trim().toLowerCase();
const bounded = (amount: number): Reading => (amount <= LARGEST ? amount : "unreadable");

/** The digits of a whole number whose thousands may be parted by one kind of mark. */
function ungrouped(text: string): string | undefined {
  return /^(\d+|[1-9]\d{0,2}([,. _'])\d{3}(\2\d{3})*)$/.test(text) ? text.replace(/\D/g, "") : undefined;
}

function decimal(typed: string): Reading {
  const text = typed.trim();
  // The decimal point is the last mark, unless it is one of several alike.
  const [, before = "", point, after = ""] = /^(.*)([.,])(\d*)$/.exec(text) ?? [];
  const hasPoint = point !== undefined && !before.includes(point);
  const fraction = hasPoint ? after : "";
  const digits = fraction && !before ? "0" : ungrouped(hasPoint ? before : text);
  if (digits === undefined) return "unreadable";
  // Nobody ends a third decimal with a zero, but 1.875 is a usual price.
  if (hasPoint && ungrouped(text) && (point === "," || text.endsWith("0"))) return "ambiguous";
  return bounded(Number(`${digits}.${fraction}0`));
}

export function readDollars(text: string): Reading {
  return decimal(plain(text).replace(/^\$|(\$|usd)$/g, ""));
}

export function readCount(typed: string): Reading {
  const text = plain(typed);
  const multiple = MULTIPLES[text.slice(-1)];
  // A count with no multiple has no decimals, so its marks can only part the thousands.
  const number = decimal(multiple ? text.slice(0, -1) : (ungrouped(text) ?? ""));
  if (typeof number !== "number") return number;
  const count = number * (multiple ?? 1);
  return Math.abs(count - Math.round(count)) < 1e-4 ? bounded(Math.round(count)) : "unreadable";
}

/** A number with no unit counts `usualUnit` seconds. */
export function readSeconds(typed: string, usualUnit = 1): Reading {
  const text = plain(typed);
  const terms = text.split(/(?<=\p{L})(?!\p{L}|$)/u);
  let seconds = 0;
  for (const term of terms) {
    const word = /\p{L}*$/u.exec(term)?.[0] ?? "";
    const unit = !word && terms.length === 1 ? usualUnit : UNITS.find(([words]) => words.test(word))?.[1];
    const number = decimal(term.slice(0, term.length - word.length));
    if (unit === undefined) return "unreadable";
    if (typeof number !== "number") return number;
    seconds += number * unit;
  }
  return bounded(seconds);
}

/** What is wrong with the text of a field that may be left blank. `expected` says what to type. */
export function refusalOf(text: string, read: (text: string) => Reading, expected: string): string | null {
  const reading = text.trim() ? read(text) : null;
  if (reading === "ambiguous")
    return t("That mark could mean thousands or decimals. Type 1500 or 1.5 instead.");
  return reading === "unreadable" ? expected : null;
}
