import { expect, test } from "vitest";
import type { PlanFile, PlanNode, PlanTask } from "../../api/protocol";
import { matching, outlineOf, rowsOf } from "./outline";
import { wavesOf } from "./waves";

type Given = [key: string, phase: number, node: PlanNode, parent?: number];

/** Two finished tasks, one that is made of two parts, one after that, and two in a cycle. */
const TASKS: Given[] = [
  ["dig", 1, { wave: 0, after: [] }],
  ["rake", 1, { wave: 0, after: [0] }],
  ["sow", 4, { wave: 2, after: [3, 4] }],
  ["peas", 4, { wave: 1, after: [0, 1] }, 2],
  ["beans", 4, { wave: 2, after: [3] }, 2],
  ["water", 4, { wave: 3, after: [2] }],
  ["hen", 4, { wave: null, after: [7] }],
  ["egg", 4, { wave: null, after: [6] }],
];

const task = ([key, phase_line, , parent]: Given, at: number) =>
  ({
    key,
    id: key,
    title: key,
    done_when: "",
    line: at + (at < 2 ? 2 : 3),
    phase_line,
    parent: parent ?? null,
  }) as PlanTask;
const phases = [
  { title: "Beds", line: 1 },
  { title: "Crops", line: 4 },
];
const file = {
  plan: { tasks: TASKS.map(task), phases, problems: [] },
  graph: { nodes: TASKS.map(([, , node]) => node), longest_path: [3, 4, 2, 5] },
} as unknown as PlanFile;
const outline = outlineOf(file);
const titles = (ids: string[]) => ids.map((id) => outline.byId.get(id)?.title).join(" ");

test("a folded phase is one card only if it is finished, and a task of parts is shown by them", () => {
  const { links, waves, longest } = wavesOf(outline, file.graph, new Set(outline.phases));
  expect(waves.map(({ name, ids }) => `${name}: ${titles(ids)}`)).toEqual([
    "Finished: Beds",
    "Stage 1: peas",
    "Stage 2: beans",
    "Stage 3: water",
    "Stuck in a cycle: hen egg",
  ]);
  expect(links.map(({ depends }) => titles(depends))).toEqual(["", "Beds", "peas", "peas beans", "", ""]);
  expect(titles(longest)).toBe("peas beans water");
});

test("a search finds tasks inside folded phases", () => {
  const folded = new Set(outline.phases);
  const rows = (search?: string) =>
    titles(rowsOf(outline, folded, search ? matching(outline.tasks, search) : undefined).map(({ id }) => id));
  expect([rows(), rows(" RAK ")]).toEqual(["Beds Crops", "Beds rake"]);
});
