// The plan as the diagram shows it: one row of cards for each wave, under what is finished. A finished phase
// that is folded is one card, and a task that is made of parts is shown by its parts.

import type { PlanGraph } from "../../api/protocol";
import type { Links, Wave } from "../../components/diagram/layout";
import { t } from "../../text/language";
import { type Entry, isFinished, type Outline, type PhaseEntry, type TaskEntry } from "./outline";

interface Waves {
  links: Links;
  waves: Wave[];
  /** The ids along the longest path. */
  longest: string[];
}

const CYCLE = Number.MAX_SAFE_INTEGER;

export function wavesOf({ tasks }: Outline, graph: PlanGraph, folded: Set<PhaseEntry>): Waves {
  const parents = new Set(tasks.map(({ task }) => task.parent));
  const cardOf = (task: TaskEntry): Entry =>
    task.phase && folded.has(task.phase) && isFinished(task.phase) ? task.phase : task;
  const waveOf = (at: number) => graph.nodes[at]?.wave ?? CYCLE;

  const rows = new Map<number, Set<string>>();
  const links = new Map<string, Links[number]>();
  for (const task of tasks.filter(({ at }) => !parents.has(at))) {
    const { id } = cardOf(task);
    const wave = waveOf(task.at);
    // A set visits what is added to it meanwhile, and visits nothing twice.
    const before = new Set(graph.nodes[task.at]?.after);
    for (const at of before)
      if (parents.has(at)) for (const part of graph.nodes[at]?.after ?? []) before.add(part);
    const earlier = [...before].flatMap((at) => (!parents.has(at) && waveOf(at) < wave && tasks[at]) || []);
    links.set(id, { id, depends: [...new Set(earlier.map((other) => cardOf(other).id))] });
    rows.set(wave, (rows.get(wave) ?? new Set()).add(id));
  }
  const name = (wave: number) =>
    wave === 0 ? t("Finished") : wave === CYCLE ? t("Stuck in a cycle") : t("Stage {stage}", { stage: wave });
  return {
    links: [...links.values()],
    waves: [...rows].sort(([a], [b]) => a - b).map(([wave, ids]) => ({ name: name(wave), ids: [...ids] })),
    longest: graph.longest_path.flatMap((at) => (!parents.has(at) && tasks[at]?.id) || []),
  };
}
