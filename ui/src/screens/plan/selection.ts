// What the person is looking at, which the table, the diagram and the details share: the current task or
// phase, the search, and which phases are folded.

import { useMemo, useState } from "react";
import type { PlanFile } from "../../api/protocol";
import type { Editor } from "./editor";
import { type Entry, isFinished, matching, outlineOf, type PhaseEntry } from "./outline";
import { useProgress } from "./statuses";

/** In a plan of more tasks than this, finished phases start folded. */
const SHORT_PLAN = 20;

export function useSelection(editor: Editor, file: PlanFile) {
  const outline = outlineOf(file);
  const progress = useProgress(editor.project.id, file.path);
  const [chosen, setChosen] = useState<string>();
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

  const select = (entry: Entry | undefined) => entry !== current && setChosen(entry?.id);
  return {
    editor,
    file,
    outline,
    progress,
    current,
    /** Stays the same while the current entry is renamed. */
    chosen,
    select,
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

/** Deletes a task or a phase, and goes on to what takes its place. */
export async function remove({ editor, file, outline, select }: Selection, entry: Entry) {
  const saved = await editor.change(file, entry, ({ kind, line }) => ({ type: `delete_${kind}`, line }));
  if (!saved) return;
  const { entries } = outlineOf(saved.file);
  select(entries[outline.entries.indexOf(entry)] ?? entries.at(-1));
}
