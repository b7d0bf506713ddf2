// Where each task stands in the diagram. A task is always below everything that it builds on.
//
// A small diagram goes to dagre, which routes every edge. Its time grows steeply and its rows have no limit,
// so a large one is set out in waves that wrap to the window, in linear time.

import { Graph, layout as route } from "@dagrejs/dagre";
import type { TaskId, TaskView } from "../../api/protocol";

const GAP = { x: 16, y: 40 };
const MARGIN = 24;
const ROUTED = { tasks: 60, edges: 150 };

export type Links = Pick<TaskView, "id" | "depends">[];

export interface Size {
  width: number;
  height: number;
}

/** Tasks that stand together, below every task that they build on. */
export interface Wave {
  name: string;
  ids: TaskId[];
}

export interface Point {
  x: number;
  y: number;
}

export interface Edge {
  from: TaskId;
  to: TaskId;
  /** Where it crosses the rows between its ends. */
  via: Point[];
}

interface Layout {
  /** Each task's top left corner, in reading order. */
  nodes: Map<TaskId, Point>;
  edges: Edge[];
  /** Whether edges keep clear of tasks. Where they do not, only the selected task's are worth drawing. */
  routed: boolean;
  /** Where each wave that was given stands. They touch each other. */
  bands: { name: string; y: number; height: number }[];
  width: number;
  height: number;
}

/** How many tasks fit side by side. */
export function columnsIn(width: number, card: Size): number {
  return Math.max(1, Math.floor((width - 2 * MARGIN + GAP.x) / (card.width + GAP.x)));
}

/** With `named` waves each task stays in its own; without them, it goes wherever its edges are shortest. */
export function layOut(tasks: Links, card: Size, columns: number, named?: Wave[]): Layout {
  const known = new Set(tasks.map(({ id }) => id));
  const edges = tasks.flatMap(({ id, depends }) =>
    depends.filter((from) => known.has(from)).map((from): Edge => ({ from, to: id, via: [] })),
  );
  const waves = named?.map(({ ids }) => ids) ?? wavesOf(tasks, edges);
  // Scrolling sideways a little is better than losing the edges, and a lot is worse.
  const narrow = waves.every((wave) => wave.length <= Math.max(columns, 6));
  const routed = narrow && edges.length > 0 && tasks.length <= ROUTED.tasks && edges.length <= ROUTED.edges;
  const placed = routed
    ? withDagre(tasks, edges, card, named && waves)
    : { nodes: inRows(waves, card, columns), edges };

  const nodes = placed.nodes.sort(([, a], [, b]) => a.y - b.y || a.x - b.x);
  const points = [
    ...nodes.map(([, point]) => point),
    ...placed.edges.flatMap(({ via }) => via.map(({ x, y }) => ({ x: x - card.width, y }))),
  ];
  const far = (axis: keyof Point) => points.reduce((most, point) => Math.max(most, point[axis]), 0) + MARGIN;
  const height = far("y") + card.height;
  const at = new Map(nodes);
  const tops = waves.map(([first], wave) => (wave === 0 ? 0 : (at.get(first ?? "")?.y ?? 0) - MARGIN));
  return {
    nodes: at,
    bands: (named ?? []).map(({ name }, wave) => {
      const y = tops[wave] ?? 0;
      return { name, y, height: (tops[wave + 1] ?? height) - y };
    }),
    edges: placed.edges,
    routed,
    width: far("x") + card.width,
    height,
  };
}

/** Each wave holds the tasks that build only on earlier waves. A run has no cycles. */
function wavesOf(tasks: Links, edges: Edge[]): TaskId[][] {
  const nodes = new Map(tasks.map(({ id }) => [id, { id, unmet: 0, next: [] as TaskId[] }]));
  for (const { from, to } of edges) {
    const [before, after] = [nodes.get(from), nodes.get(to)];
    before?.next.push(to);
    if (after) after.unmet += 1;
  }
  const waves: TaskId[][] = [];
  let wave = [...nodes.values()].filter(({ unmet }) => unmet === 0);
  while (wave.length > 0) {
    waves.push(wave.map(({ id }) => id));
    wave = wave
      .flatMap(({ next }) => next.flatMap((id) => nodes.get(id) ?? []))
      .filter((node) => --node.unmet === 0);
  }
  return waves;
}

function inRows(waves: TaskId[][], card: Size, columns: number): [TaskId, Point][] {
  const rowHeight = card.height + GAP.x;
  let top = MARGIN;
  return waves.flatMap((wave) => {
    const y = top;
    top += Math.ceil(wave.length / columns) * rowHeight - GAP.x + GAP.y;
    return wave.map((id, at): [TaskId, Point] => [
      id,
      { x: MARGIN + (at % columns) * (card.width + GAP.x), y: y + Math.floor(at / columns) * rowHeight },
    ]);
  });
}

function withDagre(
  tasks: Links,
  edges: Edge[],
  card: Size,
  waves?: TaskId[][],
): { nodes: [TaskId, Point][]; edges: Edge[] } {
  // Dagre keeps nodes in plain objects, where a task id such as "constructor" would not be safe.
  const name = (id: TaskId) => `task ${id}`;
  const graph = new Graph().setGraph({ nodesep: GAP.x, ranksep: GAP.y, marginx: MARGIN, marginy: MARGIN });
  // Where two orders are as good, dagre takes the reverse of the one that it was given.
  for (const { id } of tasks.toReversed()) graph.setNode(name(id), { ...card });
  for (const { from, to } of edges.toReversed()) graph.setEdge(name(from), name(to), {});
  if (waves) {
    // Every edge is as long as the waves that it spans, and what builds on nothing hangs from one point.
    const depths = new Map(waves.flatMap((wave, depth) => wave.map((id) => [id, depth + 1] as const)));
    const depth = (id: TaskId) => depths.get(id) ?? 1;
    for (const { from, to } of edges) graph.edge(name(from), name(to)).minlen = depth(to) - depth(from);
    graph.setNode("top", { width: 0, height: 0 }).graph().marginy = MARGIN - GAP.y;
    const sources = tasks.filter(({ id }) => edges.every(({ to }) => to !== id));
    for (const { id } of sources.toReversed()) graph.setEdge("top", name(id), { minlen: depth(id) });
  }
  route(graph);
  return {
    nodes: tasks.map(({ id }) => {
      const { x, y } = graph.node(name(id));
      return [id, { x: x - card.width / 2, y: y - card.height / 2 }];
    }),
    edges: edges.map((edge) => {
      // Between its two ends, dagre's points alternate: one in each gap, one in each row.
      const points: Point[] = graph.edge(name(edge.from), name(edge.to)).points.slice(1, -1);
      return { ...edge, via: points.filter((_, at) => at % 2 === 1) };
    }),
  };
}

/** An edge as an SVG path: straight past each row that it crosses, and curved in the gaps. */
export function pathOf({ from, to, via }: Edge, nodes: Map<TaskId, Point>, card: Size): string {
  const [start, end] = [nodes.get(from), nodes.get(to)] as [Point, Point];
  let at = { x: start.x + card.width / 2, y: start.y + card.height };
  const curveTo = (x: number, y: number) => `C${at.x},${(at.y + y) / 2} ${x},${(at.y + y) / 2} ${x},${y}`;
  let path = `M${at.x},${at.y}`;
  for (const { x, y } of via) {
    path += `${curveTo(x, y - card.height / 2)}v${card.height}`;
    at = { x, y: y + card.height / 2 };
  }
  return path + curveTo(end.x + card.width / 2, end.y);
}
