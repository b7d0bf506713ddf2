// The frame of every Inbox item: where it comes from above, and the decision below, always in view.

import { useQuery } from "@tanstack/react-query";
import { SquareTerminal, Workflow } from "lucide-react";
import { type MouseEvent, type ReactNode, useEffect, useState } from "react";
import { read } from "../../api/cache";
import { liveRun } from "../../api/events";
import { useProjects } from "../../api/lists";
import type { Item, ItemId, Refusal, RunSummary } from "../../api/protocol";
import { Button } from "../../components/Button";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { Repository } from "../../state/chores";
import { go, type Place, placeOf, useNavigation } from "../../state/navigation";
import { dateAndTime, taskName } from "../../text/format";
import { t } from "../../text/language";
import styles from "./ItemPane.module.css";
import { SnoozeItem } from "./ListTools";

export interface ItemProps {
  item: Item;
  /** These items were settled, and the person has not moved elsewhere meanwhile. */
  onDecided: (items: ItemId[]) => void;
}

interface Props {
  item: Item;
  /** Why the last decision was refused. */
  error?: Refusal | null;
  /** Repeats that decision. */
  onRetry?: () => void;
  /** In the bar. */
  tools?: ReactNode;
  /** Above the buttons. */
  notice?: ReactNode;
  /** Beside the buttons. */
  note?: ReactNode;
  /** Without any, the item is settled and has no foot. */
  actions?: ReactNode;
  /** The foot would fill a short window, so there it follows the page and scrolls with it. */
  hasTallFoot?: boolean;
  children: ReactNode;
}

/** How long an item that a decision led to takes no decision itself. */
const GLANCE_MS = 700;

/** Deciding shows the next item at once, so a key or a button that is pressed twice would decide it unseen. */
function useUnseen(): boolean {
  const [unseen, setUnseen] = useState(() => "afterDecision" in useNavigation.getState().place);
  useEffect(() => {
    const timer = setTimeout(() => setUnseen(false), GLANCE_MS);
    return () => clearTimeout(timer);
  }, []);
  return unseen;
}

/** A press can put another button in the same place. */
function ignoreSecondClick(event: MouseEvent) {
  if (event.detail > 1) event.stopPropagation();
}

/** The run that an item belongs to, and its task as that is now. */
export function useOrigin(item: Item) {
  const run = useQuery({ ...liveRun(item.run ?? ""), enabled: item.run !== null }).data;
  return { run: run?.summary, task: run?.tasks.find(({ id }) => id === item.task) };
}

function wayTo(item: Item, run?: RunSummary): string {
  if (item.workload) return t("Show the job");
  if (run?.is_conversation) return t("Show the conversation");
  return item.task ? t("Open the task") : t("Show the run");
}

export function ItemPane(props: Props) {
  const { item, error, onRetry, tools, notice, note, actions, hasTallFoot, children } = props;
  const project = useProjects().find(({ id }) => id === item.project);
  const { run } = useOrigin(item);
  const unseen = useUnseen();
  const snoozed = item.snoozed_until && t("Snoozed until {date}", { date: dateAndTime(item.snoozed_until) });
  const part = item.task && (item.workload ? t("Job {id}", { id: item.task }) : taskName(item.task));
  const origin = [project?.name, part, snoozed || dateAndTime(item.created_at)];
  const place: Place = item.workload
    ? { screen: "background-jobs", id: item.workload }
    : run?.is_conversation
      ? placeOf(run)
      : { screen: "runs", run: item.run ?? undefined, task: item.task ?? undefined };
  return (
    <Repository value={{ project: item.project, branch: run?.branch }}>
      <article className={styles.pane} aria-label={item.title} data-tall-foot={hasTallFoot}>
        <header className={styles.bar}>
          <span className={`${styles.note} truncate`}>{origin.filter(Boolean).join(" · ")}</span>
          {tools}
          <SnoozeItem item={item} />
          <Button
            variant="quiet"
            icon={item.workload ? SquareTerminal : Workflow}
            onPress={() => go(place, item.project)}
          >
            {wayTo(item, run)}
          </Button>
        </header>
        {children}
        {actions && (
          <footer className={styles.footer}>
            <div className={styles.notices}>
              {error && <RefusedInline error={error} onRetry={onRetry} />}
              {notice}
            </div>
            <div className={styles.actions} onClickCapture={ignoreSecondClick}>
              <div className={styles.aside}>{note}</div>
              <fieldset className={styles.buttons} disabled={unseen}>
                {actions}
              </fieldset>
            </div>
          </footer>
        )}
      </article>
    </Repository>
  );
}

export function Headline({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className={styles.headline}>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** What the person had typed for an item that was then settled without it. */
export function Unsent({ text }: { text: string }) {
  return (
    text.trim() && (
      <Section title={t("This draft was not sent")}>
        <p className="prose">{text}</p>
      </Section>
    )
  );
}

/** The branch that an item's change lands on, if its project has another one checked out. */
export function useOtherBranch(item: Item): string | undefined {
  const { run } = useOrigin(item);
  const status = useQuery({ ...read("project/read", { project: item.project }), refetchOnMount: false }).data;
  return status && status.branch !== run?.branch ? run?.branch : undefined;
}
