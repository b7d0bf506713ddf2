// What the person is looking at, which the table, the diagram and the details share: the current task or
// phase, the search, and which phases are folded.

import { useMemo, useState } from "react";
import type { PlanFile, RunView, TaskId } from "../../api/protocol";
import type { Editor } from "./editor";
import {
  type Entry,
  idOfTask,
  isFinished,
  matching,
  outlineOf,
  type PhaseEntry,
  partsOf,
  taskOfId,
} from "./outline";
import { useProgress } from "./statuses";

/** In a plan of more tasks than this, finished phases start folded. */
const SHORT_PLAN = 20;

export function useSelection(editor: Editor, file: PlanFile, run?: RunView) {
  const outline = outlineOf(file);
  const progress = useProgress(editor.project.id, file.path);
  const [chosen, setChosen] = useState<string>();
  const tasksOfRun = run?.tasks;
  const live = useMemo(() => new Map(tasksOfRun?.map((task) => [task.id, task])), [tasksOfRun]);
  const [renaming, setRenaming] = useState<string>();
  const [doomed, setDoomed] = useState<{ entry: Entry; parts: number }>();
  const [search, setSearch] = useState("");
  const [toggled, setToggled] = useState(new Map<string, boolean>());

  const current = editor.find(outline, chosen);
  const found = useMemo(
    () => (search.trim() ? matching(outline.tasks, search) : undefined),
    [outline, search],
  );
  const long = outline.tasks.length > SHORT_PLAN && outline.phases.length > 1;
  const isFolded = (phase: PhaseEntry) => toggled.get(phase.id) ?? (long && isFinished(phase));
  // The current task is never hidden, even by becoming the last of its phase to finish.
  const holder = current?.kind === "task" ? current.phase : undefined;
  const revealed = holder && isFolded(holder) ? holder : undefined;
  const folded = useMemo(
    () => new Set(outline.phases.filter((phase) => phase !== revealed && isFolded(phase))),
    [outline, toggled, revealed],
  );

  const select = (entry: Entry | undefined) => (!entry || entry !== current) && setChosen(entry?.id);
  return {
    editor,
    file,
    outline,
    progress,
    run: run?.summary,
    /** The latest run's tasks, by the keys that they have in the plan. */
    live,
    current,
    /** Stays the same while the current entry is renamed. */
    chosen,
    select,
    /** The key of the chosen task, whether or not the plan has it. */
    chosenTask: current?.kind === "task" ? current.task.key : chosen && taskOfId(chosen),
    selectTask: (task: TaskId) => setChosen(idOfTask(task)),
    /** The entry whose title is being typed over in the table. */
    renaming,
    setRenaming,
    /** What is deleted, with that many tasks under it, once the person has said so. */
    doomed,
    setDoomed,
    search,
    setSearch,
    found,
    folded,
    fold: (phases: PhaseEntry[], shut: boolean) => {
      setToggled(new Map([...toggled, ...phases.map(({ id }) => [id, shut] as const)]));
      if (shut && holder && phases.includes(holder)) select(holder);
    },
  };
}

export type Selection = ReturnType<typeof useSelection>;

/** By one place. A task crosses into the next phase where its own ends. */
export function move({ editor, file }: Selection, entry: Entry, up: boolean) {
  void editor.change(file, entry, ({ kind, line }) => ({ type: `move_${kind}`, line, up }));
}

/** Asks first, if other tasks would go with it. */
export function remove(selection: Selection, entry: Entry) {
  const parts = partsOf(entry, selection.outline);
  if (parts > 0) selection.setDoomed({ entry, parts });
  else void removeWhole(selection, entry);
}

/** Deletes a task or a phase, and goes on to what takes its place. */
export async function removeWhole({ editor, file, outline, select }: Selection, entry: Entry) {
  const saved = await editor.change(file, entry, ({ kind, line }) => ({ type: `delete_${kind}`, line }));
  if (!saved) return;
  const { entries } = outlineOf(saved.file);
  select(entries[outline.entries.indexOf(entry)] ?? entries.at(-1));
}
