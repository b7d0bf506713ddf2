import { expect, test } from "vitest";
import { columnsIn, type Links, layOut, type Point } from "./layout";

const NODE = { width: 248, height: 108 };

const tasks = (length: number, depends: (at: number) => number[]): Links =>
  Array.from({ length }, (_, at) => ({ id: String(at), depends: depends(at).map(String) }));

const SHAPES: Record<string, Links> = {
  "a diamond with a long edge": tasks(4, (at) => [[], [0], [0], [0, 1, 2]][at] ?? []),
  "a chain of 1,000": tasks(1000, (at) => (at > 0 ? [at - 1] : [])),
  "a tree of 1,000": tasks(1000, (at) => (at > 0 ? [at >> 3] : [])),
  "ids that are names in every object": [
    { id: "constructor", depends: [] },
    { id: "__proto__", depends: ["constructor"] },
  ],
};

test.each(Object.entries(SHAPES))(
  "in %s, each task is below what it builds on and covers none",
  (_, links) => {
    const { nodes, width, height } = layOut(links, NODE, 3);
    const at = (id: string) => nodes.get(id) as Point;
    const points = links.map(({ id }) => at(id));
    const covers = (a: Point, b: Point) =>
      Math.abs(a.x - b.x) < NODE.width && Math.abs(a.y - b.y) < NODE.height;

    expect(links.filter(({ id, depends }) => depends.some((on) => at(on).y >= at(id).y))).toEqual([]);
    expect(points.filter((a) => points.some((b) => a !== b && covers(a, b)))).toEqual([]);
    expect(points.filter(({ x, y }) => x + NODE.width > width || y + NODE.height > height)).toEqual([]);
  },
);

test("tasks that stand side by side read in the order of the plan", () => {
  const diamond = tasks(5, (at) => [[], [0], [0], [0], [1, 2, 3]][at] ?? []);
  expect([...layOut(diamond, NODE, 3).nodes.keys()]).toEqual(["0", "1", "2", "3", "4"]);
});

test("tasks that depend on nothing wrap to the width of the window", () => {
  expect(
    layOut(
      tasks(40, () => []),
      NODE,
      columnsIn(900, NODE),
    ).width,
  ).toBeLessThanOrEqual(900);
});

test("an edge that crosses a row keeps clear of that row's tasks", () => {
  const { nodes, edges } = layOut(
    tasks(3, (at) => [[], [0], [0, 1]][at] ?? []),
    NODE,
    3,
  );
  const middle = nodes.get("1") as Point;
  const via = edges.find(({ from, to }) => from === "0" && to === "2")?.via ?? [];
  expect(via.map(({ y }) => y)).toEqual([middle.y + NODE.height / 2]);
  expect(via.filter(({ x }) => x >= middle.x && x <= middle.x + NODE.width)).toEqual([]);
});

test.each([3, 100])("each of %i tasks stands in the band of its wave, however slack its edges", (length) => {
  // Task 1 builds on nothing and is needed only by the last, so it would sink if it were free to.
  const links = tasks(length + 2, (at) =>
    at < 2 ? [] : at === 2 ? [0] : at <= length ? [at - 1] : [1, at - 1],
  );
  const waves = [["0", "1"], ...links.slice(2).map(({ id }) => [id])].map((ids) => ({
    name: ids.join(),
    ids,
  }));
  const { nodes, bands } = layOut(links, NODE, 3, waves);
  const within = bands.map(({ y, height }) =>
    [...nodes].filter(([, point]) => point.y > y && point.y + NODE.height < y + height).map(([id]) => id),
  );
  expect(within.map((ids) => ids.sort().join())).toEqual(bands.map(({ name }) => name));
});
