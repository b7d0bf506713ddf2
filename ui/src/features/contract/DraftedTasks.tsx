// The tasks that a planner drafted for a larger wish, in the Inbox and on the Plan screen.

import type { DraftTask } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Checkbox } from "../../components/Fields";
import { plural, t } from "../../text/language";
import styles from "./Contract.module.css";
import type { Ticks } from "./ticks";

/** Drafted tasks as tracked changes: inserted while ticked, and struck out when not. */
export function Tracked({ tasks, ticks }: { tasks: DraftTask[]; ticks?: Ticks }) {
  const rows = tasks.map((task, at) => ({ ...task, at }));
  return (
    <div className={styles.tracked}>
      {rows.map(({ title, done_when, depends, at }) => {
        const Change = !ticks ? "div" : ticks.box(at).isSelected ? "ins" : "del";
        const after = depends.map((number) => tasks[number - 1]?.title).join("; ");
        const details = [
          done_when && t("Done when: {done_when}", { done_when }),
          after && t("After: {after}", { after }),
        ].filter(Boolean);
        return (
          <Change key={at}>
            {ticks ? <Checkbox {...ticks.box(at)}>{title}</Checkbox> : title}
            <span className="muted">{details.join(" · ")}</span>
          </Change>
        );
      })}
    </div>
  );
}

export function KeepOrDiscard({ ticks, primary }: { ticks: Ticks; primary?: boolean }) {
  return (
    <>
      <Button {...ticks.none}>{t("Discard all")}</Button>
      <Button variant={primary ? "primary" : "plain"} {...ticks.some}>
        {plural(ticks.ticked, "Keep {count} task", "Keep {count} tasks")}
      </Button>
    </>
  );
}
