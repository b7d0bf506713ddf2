// What a task comes after, chosen from a list of the other tasks.

import { X } from "lucide-react";
import { useMemo, useState } from "react";
import { useStore } from "zustand";
import { Button } from "../../components/Button";
import { TextField, Tick } from "../../components/Fields";
import { Dialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Status } from "../../components/Status";
import { VirtualList } from "../../components/VirtualList";
import { plural, t } from "../../text/language";
import styles from "./Details.module.css";
import { matching, nameOf, statedBy, type TaskEntry } from "./outline";
import type { Selection } from "./selection";
import { lookOf } from "./statuses";

/** The list to choose from shows the rest. */
const LISTED = 8;

interface Props {
  selection: Selection;
  entry: TaskEntry;
}

/** Adds a key to what the task states at the moment of saving, or takes it out. */
export function setWaiting(
  { selection: { editor, file }, entry }: Props,
  key: string | null,
  wanted: boolean,
) {
  void editor.change(file, entry, (now, outline) => {
    const { own, absent } = statedBy(now, outline);
    const rest = [...absent, ...own.map(({ task }) => task.key)].filter((other) => other !== key);
    return { type: "set_depends", line: now.line, on: wanted && key !== null ? [...rest, key] : rest };
  });
}

export function Dependencies(props: Props) {
  const { selection, entry } = props;
  const [choosing, setChoosing] = useState(false);
  // The list shows its own refusals, and no others.
  const choose = (open: boolean) => {
    selection.editor.dismiss();
    setChoosing(open);
  };
  const { own, byPhase, absent } = statedBy(entry, selection.outline);
  const { depends, depends_text } = entry.task;
  const after = entry.task.order === "free" ? [] : (selection.file.graph.nodes[entry.at]?.after ?? []);
  const inOrder = after.flatMap((at) => selection.outline.tasks[at] ?? []).map(nameOf);
  const rows = [
    ...own.map((other) => ({
      key: other.task.key,
      id: other.task.id,
      name: nameOf(other),
      text: other.title,
    })),
    ...absent.map((id) => ({ key: id, id, name: id, text: t("Not in this plan") })),
  ];
  return (
    <section>
      <div className={styles.line}>
        <h3>{t("Comes after")}</h3>
        <Button variant="quiet" aria-label={t("Choose what it comes after")} onPress={() => choose(true)}>
          {t("Choose…")}
        </Button>
      </div>
      <ul>
        {rows.slice(0, LISTED).map(({ key, id, name, text }) => (
          <li key={key} className={styles.line}>
            {id && <span className={`${styles.key} truncate muted`}>{id}</span>}
            <span className={`${styles.name} truncate`}>{text}</span>
            <Button
              variant="quiet"
              icon={X}
              aria-label={t("Do not wait for {name}", { name })}
              onPress={() => setWaiting(props, key, false)}
            />
          </li>
        ))}
      </ul>
      {rows.length > LISTED && (
        <p className="muted">{plural(rows.length - LISTED, "And {count} more.", "And {count} more.")}</p>
      )}
      {byPhase.length > 0 && (
        <p className="muted">
          {plural(byPhase.length, "Its phase waits for {count} task.", "Its phase waits for {count} tasks.")}
        </p>
      )}
      {depends === null && (
        <>
          {depends_text && <p className="muted">{t("The plan says “{depends_text}”.", { depends_text })}</p>}
          <Button onPress={() => setWaiting(props, null, false)}>{t("It waits for nothing")}</Button>
        </>
      )}
      {depends?.length === 0 && byPhase.length === 0 && (
        <p className="muted">
          {inOrder.length > 0
            ? t("By the plan's order: {tasks}", { tasks: inOrder.join(", ") })
            : t("Nothing.")}
        </p>
      )}
      {choosing && <Picker {...props} chosen={new Set(own)} onClose={() => choose(false)} />}
    </section>
  );
}

function Picker({ chosen, onClose, ...props }: Props & { chosen: Set<TaskEntry>; onClose: () => void }) {
  const { entry, selection } = props;
  const { outline, editor } = selection;
  const [search, setSearch] = useState("");
  const [current, setCurrent] = useState(outline.tasks[entry.at - 1]?.id);
  const error = useStore(editor.state, (state) => state.error);
  const rows = useMemo(
    () => matching(outline.tasks, search).filter((other) => other !== entry),
    [outline, search, entry],
  );
  return (
    <Dialog label={t("Comes after")} onClose={onClose}>
      <div className={styles.picker}>
        <TextField
          label={
            entry.task.id
              ? t("Tick what must be finished before {task} starts", { task: entry.task.id })
              : t("Tick what must be finished before this task starts")
          }
          placeholder={t("Search")}
          autoFocus
          value={search}
          onChange={setSearch}
        />
        <VirtualList
          label={t("Other tasks")}
          rows={rows}
          rowKey={(other) => other.id}
          rowHeight={32}
          rowAttributes={(other) => ({ "aria-checked": chosen.has(other) })}
          current={current}
          onMove={(other) => setCurrent(other.id)}
          onOpen={(other) => setWaiting(props, other.task.key, !chosen.has(other))}
        >
          {(other) => (
            <>
              <Tick state={chosen.has(other)} />
              {other.task.id && <span className={`${styles.key} truncate muted`}>{other.task.id}</span>}
              <span className={`${styles.name} truncate`}>{other.title}</span>
              <Status {...lookOf(other, selection.progress)} />
            </>
          )}
        </VirtualList>
        {error && <RefusedInline error={error} />}
        <Button onPress={onClose}>{t("Done|choosing")}</Button>
      </div>
    </Dialog>
  );
}
