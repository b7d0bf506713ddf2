// The current task or phase: its conversation if a run has it, and its form. Every change is saved as it is made.

import { useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowUp, Check, ChevronsUpDown, Layers, Trash2, X } from "lucide-react";
import { MenuTrigger } from "react-aria-components";
import { liveRun } from "../../api/events";
import type { PlanPriority, PlanStatus } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Details as More } from "../../components/Details";
import { MenuItem, PopupMenu } from "../../components/Overlay";
import { Segments } from "../../components/Segments";
import { Status, Tag } from "../../components/Status";
import { Conversation } from "../../features/tasks/Conversation";
import { estimate } from "../../text/format";
import { plural, t, worded } from "../../text/language";
import { Attachments, useAttaching } from "./Attachments";
import { Dependencies } from "./Dependencies";
import styles from "./Details.module.css";
import { Panel, PanelHeading } from "./Layout";
import type { Entry, PhaseEntry, TaskEntry } from "./outline";
import { SavedField } from "./SavedField";
import { move, remove, type Selection } from "./selection";
import { progressOf, STATUSES } from "./statuses";

const CHOICES: PlanStatus[] = ["todo", "wip", "done", "blocked", "dropped"];

const PRIORITIES = worded(
  (): Record<PlanPriority, string> => ({
    high: t("Priority: high"),
    medium: t("Priority: medium"),
    low: t("Priority: low"),
    optional: t("Priority: optional"),
  }),
);

interface Props<E> {
  selection: Selection;
  entry: E;
  /** Gives focus back to the table or the diagram. */
  onLeave: () => void;
}

export type Side = "conversation" | "form";

/** The run that has something to say of a task, and the task as that run has it. */
function useInRun({ progress, run: latest }: Selection, entry: Entry) {
  const id = entry.kind === "task" ? (progressOf(entry, progress)?.run ?? latest?.id) : undefined;
  const run = useQuery({ ...liveRun(id ?? ""), enabled: id !== undefined }).data;
  if (!run || entry.kind !== "task") return undefined;
  const task = run.tasks.find(({ id }) => id === entry.task.key);
  const isOver = run.summary.ended_at !== null;
  if (!task || (isOver && task.title !== entry.title)) return undefined;
  if (task.jobs.length === 0 && (isOver || run.summary.consent)) return undefined;
  return { run: run.summary, task };
}

export function Details(props: Props<Entry> & { side: Side; onSide: (side: Side) => void }) {
  const { selection, entry, onLeave, side, onSide } = props;
  const inRun = useInRun(selection, entry);
  const tasks = entry.kind === "phase" ? entry.tasks.length : 0;
  const leaving = (action: () => unknown) => () => {
    onLeave();
    action();
  };
  return (
    <Panel label={t("Details")}>
      <PanelHeading
        title={
          entry.kind === "phase"
            ? t("Phase")
            : inRun
              ? entry.title
              : t("Task {task}", { task: entry.task.id ?? "" })
        }
      >
        <Button
          variant="quiet"
          icon={ArrowUp}
          aria-label={t("Move up")}
          onPress={() => move(selection, entry, true)}
        />
        <Button
          variant="quiet"
          icon={ArrowDown}
          aria-label={t("Move down")}
          onPress={() => move(selection, entry, false)}
        />
        <Button
          variant="quiet"
          icon={X}
          aria-label={t("Close the details")}
          onPress={leaving(() => selection.select(undefined))}
        />
      </PanelHeading>
      {inRun && (
        <div className={styles.sides}>
          <Segments
            label={t("Show as")}
            choices={{ conversation: t("Conversation"), form: t("Edit") }}
            value={side}
            onChange={onSide}
          />
        </div>
      )}
      {inRun && side === "conversation" ? (
        <Conversation key={inRun.run.id} {...inRun} />
      ) : (
        <>
          {entry.kind === "task" ? (
            <TaskForm selection={selection} entry={entry} onLeave={onLeave} />
          ) : (
            <PhaseForm selection={selection} entry={entry} onLeave={onLeave} />
          )}
          <div className={styles.end}>
            <Button variant="danger" icon={Trash2} onPress={leaving(() => remove(selection, entry))}>
              {entry.kind === "task"
                ? t("Delete task")
                : tasks > 0
                  ? plural(tasks, "Delete phase and {count} task", "Delete phase and {count} tasks")
                  : t("Delete phase")}
            </Button>
          </div>
        </>
      )}
    </Panel>
  );
}

function PhaseForm(props: Props<PhaseEntry>) {
  const { selection, entry } = props;
  return (
    <div className={styles.form}>
      <SavedField
        {...props}
        label={t("Name")}
        value={(phase) => phase.title}
        edit={(line, title) => ({ type: "rename_phase", line, title })}
      />
      {selection.folded.has(entry) && (
        <Button onPress={() => selection.fold([entry], false)}>{t("Show its tasks")}</Button>
      )}
    </div>
  );
}

function TaskForm(props: Props<TaskEntry>) {
  const { selection, entry } = props;
  const { task } = entry;
  const attaching = useAttaching(selection, entry);
  const inRun = progressOf(entry, selection.progress);
  const facts = [
    task.manual && t("Done by hand, never by an agent"),
    task.priority && PRIORITIES()[task.priority],
    task.minutes !== null && t("About {time}", { time: estimate(task.minutes) }),
    task.agent && t("Agent: {agent}", { agent: task.agent }),
    ...task.tags,
  ];
  return (
    <div className={styles.form} {...attaching.target}>
      {inRun && task.status === "wip" && (
        <Callout tone="plain" title={t("An agent has started on it")}>
          {t("It goes on with the words that it was given. To steer it, write in the conversation.")}
        </Callout>
      )}
      {entry.problems.map(({ message, blocking }) => (
        <Callout key={message} tone={blocking ? "bad" : "plain"} title={blocking ? t("Problem") : t("Note")}>
          {message}
        </Callout>
      ))}
      <SavedField
        {...props}
        label={t("What to do")}
        value={({ title }) => title}
        edit={(line, title) => ({ type: "set_title", line, title })}
      />
      <SavedField
        {...props}
        label={t("Done when")}
        placeholder={t("How anyone could tell that it is finished")}
        value={({ task }) => task.done_when}
        edit={(line, done_when) => ({ type: "set_done_when", line, done_when })}
      />
      <div className={styles.choices}>
        <StatusChoice {...props} />
        {selection.outline.phases.length > 1 && task.parent === null && <PhaseChoice {...props} />}
      </div>
      <Dependencies selection={selection} entry={entry} />
      <Attachments selection={selection} entry={entry} onFiles={attaching.add} />
      <div className={styles.facts}>
        {[...new Set(facts)].map((fact) => fact && <Tag key={fact}>{fact}</Tag>)}
      </div>
      {task.brief !== task.title && (
        <More label={t("All that the plan says")}>
          <p className="prose muted">{task.brief}</p>
        </More>
      )}
    </div>
  );
}

function StatusChoice({ selection: { editor, file }, entry }: Props<TaskEntry>) {
  const look = STATUSES()[entry.task.status];
  return (
    <MenuTrigger>
      <Button aria-label={t("Status: {label}", { label: look.label })}>
        <Status {...look} />
        <ChevronsUpDown className="muted" />
      </Button>
      <PopupMenu>
        {CHOICES.map((status) => (
          <MenuItem
            key={status}
            icon={STATUSES()[status].icon}
            label={STATUSES()[status].label}
            aside={status === entry.task.status && <Check role="img" aria-label={t("Current")} />}
            onAction={() => editor.change(file, entry, ({ line }) => ({ type: "set_status", line, status }))}
          />
        ))}
      </PopupMenu>
    </MenuTrigger>
  );
}

function PhaseChoice({ selection: { editor, file, outline }, entry }: Props<TaskEntry>) {
  const moveTo = (phase: PhaseEntry) =>
    editor.change(file, entry, ({ line }, now) => ({
      type: "move_to_phase",
      line,
      phase: editor.find(now, phase.id)?.line ?? 0,
    }));
  const title = entry.phase?.title ?? t("No phase");
  return (
    <MenuTrigger>
      <Button aria-label={t("Phase: {title}", { title })}>
        <span className="truncate">{title}</span>
        <ChevronsUpDown className="muted" />
      </Button>
      <PopupMenu>
        {outline.phases.map((phase) => (
          <MenuItem
            key={phase.id}
            icon={phase === entry.phase ? Check : Layers}
            label={phase.title}
            onAction={() => moveTo(phase)}
          />
        ))}
      </PopupMenu>
    </MenuTrigger>
  );
}
