// Both versions of lines that were changed here and elsewhere. Either choice keeps every other change.

import type { PlanClash } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { t } from "../../text/language";
import styles from "./Clash.module.css";

interface Props {
  clash: PlanClash;
  /** The person typed in a form, and has not seen the Markdown. */
  plainly?: boolean;
  onSettle: (clash: PlanClash, mine: boolean) => void;
}

/** A task's lines without the marks of a table, a list or a heading. */
function withoutMarks(text: string): string {
  const cells = (line: string) =>
    line
      .replace(/^\s*(#+|[-*+] \[ \])\s/, "")
      .split(/(?<!\\)\|/)
      .map((cell) => cell.trim())
      .filter((cell) => !["", "-", "cc:TODO"].includes(cell));
  return text
    .split("\n")
    .map((line) => cells(line).join(" · "))
    .join("\n");
}

export function Clash({ clash, plainly, onSettle }: Props) {
  const shown = (text: string) => (plainly ? withoutMarks(text) : text);
  return (
    <div role="alert">
      <Callout tone="warn" title={t("The same lines were changed elsewhere")}>
        <p>{t("Nothing is overwritten until you choose. Changes to other lines are kept either way.")}</p>
        <div className={styles.sides}>
          <div className={styles.side}>
            {t("Your version")}
            <Button onPress={() => onSettle(clash, true)}>{t("Keep mine")}</Button>
          </div>
          <div className={styles.side}>
            {t("Saved elsewhere")}
            <Button onPress={() => onSettle(clash, false)}>{t("Keep theirs")}</Button>
          </div>
          {clash.places.flatMap(({ line, mine, theirs }) => [
            <Version key={`mine ${line}`} text={shown(mine)} other={shown(theirs)} />,
            <Version key={`theirs ${line}`} text={shown(theirs)} other={shown(mine)} />,
          ])}
        </div>
      </Callout>
    </div>
  );
}

/** Marks the words between the start and the end that the two versions share. */
function Version({ text, other }: { text: string; other: string }) {
  if (!text) return <p className={`${styles.version} muted`}>{t("Deleted")}</p>;
  const shared = (a: string[], b: string[]) => [...a, null].findIndex((word, at) => word !== b[at]);
  const [own, others] = [text.split(/(\s)/), other.split(/(\s)/)];
  const start = shared(own, others);
  const end = own.length - shared(own.slice(start).reverse(), others.slice(start).reverse());
  return (
    <code className={`${styles.version} prose`}>
      {own.slice(0, start).join("")}
      <mark>{own.slice(start, end).join("")}</mark>
      {own.slice(end).join("")}
    </code>
  );
}
