// A plan as the rows of its table: phases and tasks in file order, each with a name that outlasts edits
// around it, which a line does not.

import type { PlanFile, PlanProblem, PlanTask } from "../../api/protocol";

interface Common {
  id: string;
  line: number;
  title: string;
}

export interface PhaseEntry extends Common {
  kind: "phase";
  tasks: TaskEntry[];
  /** How many of its tasks have no work left. */
  finished: number;
}

export interface TaskEntry extends Common {
  kind: "task";
  task: PlanTask;
  /** Its place in the plan's tasks. */
  at: number;
  phase?: PhaseEntry;
  /** How many tasks it is a part of. */
  depth: number;
  finished: boolean;
  problems: PlanProblem[];
}

export type Entry = PhaseEntry | TaskEntry;

export interface Outline {
  entries: Entry[];
  tasks: TaskEntry[];
  phases: PhaseEntry[];
  byId: Map<string, Entry>;
  byLine: Map<number, Entry>;
}

const TASK = "task ";
export const idOfTask = (key: string) => TASK + key;
export const taskOfId = (id: string) => (id.startsWith(TASK) ? id.slice(TASK.length) : undefined);

const outlines = new WeakMap<PlanFile, Outline>();

export function outlineOf(file: PlanFile): Outline {
  const outline = outlines.get(file) ?? build(file);
  outlines.set(file, outline);
  return outline;
}

function build({ plan, graph }: PlanFile): Outline {
  const uses = new Map<string, number>();
  const phases = plan.phases.map(({ title, line }): PhaseEntry => {
    const use = (uses.get(title) ?? 0) + 1;
    uses.set(title, use);
    return { kind: "phase", id: `phase ${use} ${title}`, line, title, tasks: [], finished: 0 };
  });
  const phaseAt = new Map(phases.map((phase) => [phase.line, phase]));

  const tasks: TaskEntry[] = [];
  for (const [at, task] of plan.tasks.entries()) {
    const { key, line, title, parent } = task;
    const phase = phaseAt.get(task.phase_line ?? 0);
    const depth = parent === null ? 0 : (tasks[parent]?.depth ?? 0) + 1;
    const finished = graph.nodes[at]?.wave === 0;
    const id = idOfTask(key);
    const entry: TaskEntry = {
      kind: "task",
      id,
      line,
      title,
      task,
      at,
      phase,
      depth,
      finished,
      problems: [],
    };
    tasks.push(entry);
    phase?.tasks.push(entry);
    if (phase && finished) phase.finished += 1;
  }

  const entries = [...phases, ...tasks].sort((a, b) => a.line - b.line);
  const byLine = new Map(entries.map((entry) => [entry.line, entry]));
  for (const problem of plan.problems) {
    const entry = byLine.get(problem.line);
    if (entry?.kind === "task") entry.problems.push(problem);
  }
  return { entries, tasks, phases, byLine, byId: new Map(entries.map((entry) => [entry.id, entry])) };
}

/** Still open, yet no work is left: an optional part of a ticked task, or a part of a dropped one. */
export function isLeftOut({ finished, task }: TaskEntry): boolean {
  return finished && task.status !== "done" && task.status !== "dropped";
}

export function isFinished(phase: PhaseEntry): boolean {
  return phase.tasks.length > 0 && phase.finished === phase.tasks.length;
}

/** How many tasks stand under a phase or a task. */
export function partsOf(entry: Entry, { tasks }: Outline): number {
  if (entry.kind === "phase") return entry.tasks.length;
  let parts = 0;
  while ((tasks[entry.at + parts + 1]?.depth ?? 0) > entry.depth) parts += 1;
  return parts;
}

/** A task's id, or its title where the file gives it none. */
export function nameOf({ task }: TaskEntry): string {
  return task.id ?? task.title;
}

/** The tasks that hold every word of `search`. */
export function matching(tasks: TaskEntry[], search: string): TaskEntry[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return tasks.filter(({ task }) => {
    const text = `${task.id ?? ""} ${task.title} ${task.done_when}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** The rows to show. A search shows its matches under their phases, folded or not. */
export function rowsOf(outline: Outline, folded: Set<PhaseEntry>, found?: TaskEntry[]): Entry[] {
  if (!found) {
    return outline.entries.filter((row) => row.kind === "phase" || !row.phase || !folded.has(row.phase));
  }
  const wanted = new Set<Entry | undefined>(found.flatMap((task) => [task, task.phase]));
  return outline.entries.filter((row) => wanted.has(row));
}

/** What a task says it comes after: tasks of the plan, and ids that are no longer in it. */
export function statedBy({ task }: TaskEntry, { tasks }: Outline) {
  const ids = new Set(task.depends);
  const idOf = ({ task }: TaskEntry) => task.id ?? task.key;
  const needed = task.needs.flatMap((at) => tasks[at] ?? []);
  const present = new Set(needed.map(idOf));
  return {
    own: needed.filter((other) => ids.has(idOf(other))),
    byPhase: needed.filter((other) => !ids.has(idOf(other))),
    absent: [...ids].filter((id) => !present.has(id)),
  };
}
