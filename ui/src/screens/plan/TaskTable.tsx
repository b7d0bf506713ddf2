// The plan's phases and tasks as a table, with what each is doing now, and the place to add more.

import {
  ChevronDown,
  ChevronRight,
  GripVertical,
  Link2,
  ListTodo,
  Paperclip,
  Plus,
  SearchX,
} from "lucide-react";
import {
  type CSSProperties,
  type KeyboardEvent,
  type ReactNode,
  type SubmitEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import { useStore } from "zustand";
import { Button } from "../../components/Button";
import { LineInput } from "../../components/Fields";
import { Placeholder } from "../../components/Placeholder";
import { Status, Tag } from "../../components/Status";
import { VirtualList } from "../../components/VirtualList";
import { discard } from "../../state/discarded";
import { useDraft } from "../../state/drafts";
import { number } from "../../text/format";
import { plural, t } from "../../text/language";
import { type Dragging, useDragging } from "./dragging";
import { NameDialog } from "./NameDialog";
import { type Entry, isLeftOut, type PhaseEntry, rowsOf, type TaskEntry } from "./outline";
import { SavedField } from "./SavedField";
import type { Selection } from "./selection";
import { lookOf, nowOf } from "./statuses";
import styles from "./TaskTable.module.css";
import layout from "./Workbench.module.css";

/** In characters. A longer one is cut short. */
const LONGEST_ID = 12;

export function TaskTable({ selection }: { selection: Selection }) {
  const { outline, folded, found, current, select, fold } = selection;
  const rows = useMemo(() => rowsOf(outline, folded, found), [outline, folded, found]);
  const columns = useMemo(() => columnsOf(outline.tasks), [outline]);
  const isShut = (phase: PhaseEntry) => !found && folded.has(phase);
  const onKeyDown = ({ key }: KeyboardEvent) => {
    const phase = current?.kind === "phase" ? current : current?.phase;
    if (phase && (key === "ArrowLeft" || key === "ArrowRight")) fold([phase], key === "ArrowLeft");
  };
  const list = useRef<HTMLDivElement>(null);
  const dragging = useDragging(selection);
  const attributes = (row: Entry) => ({
    ...(row.kind === "phase"
      ? { "aria-level": 1, "aria-expanded": !isShut(row) }
      : { "aria-level": row.depth + (row.phase ? 2 : 1) }),
    ...dragging.target(row),
    onPointerDown: dragging.pickUp(row, false),
    onDoubleClick: () => selection.setRenaming(row.id),
  });
  const field = (row: Entry) =>
    selection.renaming === row.id && (
      <SavedField
        inPlace
        label={t("Title")}
        selection={selection}
        entry={row}
        value={({ title }) => title}
        edit={(line, title) => ({ type: row.kind === "task" ? "set_title" : "rename_phase", line, title })}
        onLeave={() => list.current?.focus()}
      />
    );

  return (
    <div
      className={`${layout.view} ${styles.table}`}
      {...columns}
      data-live={selection.run?.ended_at === null}
    >
      <div className={styles.header} aria-hidden>
        <span className={styles.id} />
        <span className={styles.title}>{t("Task")}</span>
        <span className={styles.done}>{t("Done when")}</span>
        <span className={styles.after}>{t("After")}</span>
        <span className={styles.link} />
        <span className={styles.status}>{t("Status")}</span>
        <span className={styles.now}>{t("Now")}</span>
      </div>
      {rows.length > 0 && (
        <VirtualList
          main
          ref={list}
          role="tree"
          label={t("Tasks")}
          rows={rows}
          rowKey={(row) => row.id}
          rowHeight={32}
          rowAttributes={attributes}
          current={current?.id}
          onMove={select}
          onOpen={(row) => row.kind === "phase" && fold([row], false)}
          onKeyDown={onKeyDown}
        >
          {(row) =>
            row.kind === "task" ? (
              <TaskRow entry={row} selection={selection} dragging={dragging} field={field(row)} />
            ) : (
              <PhaseRow
                field={field(row)}
                phase={row}
                shut={isShut(row)}
                onToggle={() => fold([row], !isShut(row))}
              />
            )
          }
        </VirtualList>
      )}
      {found?.length === 0 && <Placeholder icon={SearchX} title={t("No task has those words")} />}
      {!found && outline.tasks.length === 0 && (
        <Placeholder icon={ListTodo} title={t("This plan has no tasks yet")}>
          <p className="muted">{t("Type the first one below, in a sentence that says what you want.")}</p>
        </Placeholder>
      )}
      {dragging.label}
      <Additions selection={selection} />
    </div>
  );
}

/** A column that no task fills leaves its room to the titles. */
function columnsOf(tasks: TaskEntry[]) {
  const longest = Math.max(0, ...tasks.map(({ task }) => task.id?.length ?? 0));
  return {
    style: { "--id-length": Math.min(longest, LONGEST_ID) } as CSSProperties,
    "data-done": tasks.some(({ task }) => task.done_when),
    "data-after": tasks.some(({ task }) => task.depends?.length !== 0),
  };
}

function tally({ tasks, finished: withNoWork }: PhaseEntry): string {
  if (withNoWork === 0) return plural(tasks.length, "{count} task", "{count} tasks");
  const leftOut = tasks.filter(isLeftOut).length;
  const finished = number(withNoWork - leftOut);
  if (leftOut === 0) return t("{finished} of {total} finished", { finished, total: number(tasks.length) });
  return t("{finished} of {total} finished, {left} left out", {
    finished,
    total: number(tasks.length),
    left: number(leftOut),
  });
}

interface PhaseProps {
  phase: PhaseEntry;
  shut: boolean;
  /** In place of its title, while that is typed over. */
  field: ReactNode;
  onToggle: () => void;
}

function PhaseRow({ phase, shut, field, onToggle }: PhaseProps) {
  return (
    <>
      {/* biome-ignore lint/a11y: the arrow keys do this, on the tree */}
      <span
        className={styles.fold}
        onClick={(event) => {
          event.stopPropagation();
          onToggle();
        }}
        onDoubleClick={(event) => event.stopPropagation()}
      >
        {shut ? <ChevronRight /> : <ChevronDown />}
      </span>
      {field || <strong className="truncate">{phase.title}</strong>}
      <span className={`${styles.tally} muted small`}>{tally(phase)}</span>
    </>
  );
}

interface TaskProps {
  entry: TaskEntry;
  selection: Selection;
  dragging: Dragging;
  field: ReactNode;
}

function TaskRow({ entry, selection, dragging, field }: TaskProps) {
  const now = nowOf(entry, selection.live);
  const { task, depth, problems } = entry;
  const blocked = problems.some((problem) => problem.blocking);
  return (
    <>
      <GripVertical className={styles.grip} aria-hidden />
      <span className={`${styles.id} truncate muted`} title={task.id ?? undefined}>
        {task.id}
      </span>
      <span className={styles.title}>
        {field || (
          <span className="truncate" style={{ marginLeft: 16 * depth }}>
            {task.title}
          </span>
        )}
        {task.attachments.length > 0 && (
          <Paperclip className="muted" role="img" aria-label={t("Has files")} />
        )}
        {task.manual && <Tag>{t("By hand")}</Tag>}
        {problems.length > 0 && (
          <Tag tone={blocked ? "bad" : "plain"}>{blocked ? t("Problem") : t("Note")}</Tag>
        )}
      </span>
      <span className={`${styles.done} truncate muted`}>{task.done_when}</span>
      <span className={`${styles.after} truncate muted`}>
        {task.depends?.slice(0, 20).join(", ") ?? task.depends_text}
      </span>
      <span
        className={styles.link}
        title={t("Drag onto the task that must be finished first")}
        onPointerDown={dragging.pickUp(entry, true)}
      >
        <Link2 aria-hidden />
      </span>
      <span className={styles.status}>
        <Status {...lookOf(entry, selection.progress)} />
      </span>
      <span className={`${styles.now} truncate muted`} title={now}>
        {now}
      </span>
    </>
  );
}

/** A new task goes to the end of the phase that the person is in, or else of the plan. */
function Additions({ selection }: { selection: Selection }) {
  const { editor, file, outline, current, select, setSearch } = selection;
  const draft = useDraft(`new-task ${editor.key}`, { title: "" });
  const { title } = draft.value;
  const [naming, setNaming] = useState(false);
  const error = useStore(editor.state, (state) => state.error);
  const phase = current?.kind === "phase" ? current : current?.phase;

  const addTask = async (event: SubmitEvent) => {
    event.preventDefault();
    // Cleared at once, so that the next task can be typed while this one is saved.
    draft.clear();
    const saved = await (phase
      ? editor.change(file, phase, ({ line }) => ({ type: "add_task", phase: line, title }))
      : editor.add({ type: "add_task", phase: null, title }));
    if (!saved) {
      // The refused words come back to be corrected, and what was typed meanwhile can be restored.
      discard(draft.key);
      return draft.change({ title });
    }
    setSearch("");
    select(saved.entry);
  };
  const addPhase = async (title: string) => {
    const saved = await editor.add({ type: "add_phase", title });
    if (!saved) return undefined;
    setNaming(false);
    setSearch("");
    select(saved.entry);
    return saved;
  };
  const askName = (open: boolean) => {
    editor.dismiss();
    setNaming(open);
  };
  const into = phase ?? outline.phases.at(-1);
  return (
    <div className={layout.bar}>
      <form className={styles.adding} onSubmit={addTask}>
        <LineInput
          aria-label={t("New task")}
          placeholder={into ? t("New task in {title}", { title: into.title }) : t("New task")}
          autoFocus={outline.tasks.length === 0}
          value={title}
          onChange={(event) => draft.change({ title: event.target.value })}
        />
        <Button type="submit" icon={Plus} isDisabled={!title.trim()}>
          {t("Add task")}
        </Button>
      </form>
      <Button variant="quiet" onPress={() => askName(true)}>
        {t("Add phase")}
      </Button>
      {naming && (
        <NameDialog
          title={t("New phase")}
          draft={`new-phase ${editor.key}`}
          action={t("Add")}
          error={error}
          onName={addPhase}
          onClose={() => askName(false)}
        />
      )}
    </div>
  );
}
