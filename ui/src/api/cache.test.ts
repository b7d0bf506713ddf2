import { QueryObserver } from "@tanstack/react-query";
import { expect, test, vi } from "vitest";
import { cache, call, read, readUntil, refresh, refreshTopics } from "./cache";
import { request } from "./shell";

vi.mock("./shell", () => ({ request: vi.fn(async () => null) }));

const sent = () => vi.mocked(request).mock.calls.map(([method]) => method);

test("events during a first read cause exactly one more, whose reply is the one kept", async () => {
  const replies: ((reply: string) => void)[] = [];
  const observer = new QueryObserver(cache, {
    queryKey: ["run/list", { project: "p" }],
    queryFn: () => new Promise<string>((resolve) => replies.push(resolve)),
  });
  const stop = observer.subscribe(() => {});

  const refreshed = Promise.all([refresh("run/list"), refresh("run/list"), refresh("run/list")]);
  replies[0]?.("from before the events");
  await expect.poll(() => replies.length).toBe(2);
  replies[1]?.("from after them");
  await refreshed;

  expect(observer.getCurrentResult().data).toBe("from after them");
  expect(replies).toHaveLength(2);
  stop();
});

test("a call reads again what the method table says that it changes, and nothing else", async () => {
  const shown = [read("profile/list", { project: "p" }), read("budget/read", {})];
  const stops = shown.map((query) => new QueryObserver(cache, query).subscribe(() => {}));
  vi.mocked(request).mockClear();
  await call("worker/remove", { worker: "spare" });
  expect(sent()).toEqual(["worker/remove", "profile/list"]);
  for (const stop of stops) stop();
});

test("the same call twice at once is made once, unless another came between", async () => {
  const view = (viewed: boolean) => call("proposal/view", { item: "i", path: "a", viewed });
  vi.mocked(request).mockClear();
  await Promise.all([view(true), view(true)]);
  expect(sent()).toHaveLength(1);
  await Promise.all([view(true), view(false), view(true)]);
  expect(sent()).toHaveLength(4);
});

test("a reply is followed from afresh, through the events that change it, until it is final", async () => {
  cache.setQueryData(read("run/receipts", { run: "r1" }).queryKey, [{}, {}, {}] as never);
  vi.mocked(request)
    .mockClear()
    .mockResolvedValueOnce([])
    .mockResolvedValueOnce([{}] as never);
  const followed = readUntil("run/receipts", { run: "r1" }, (receipts) => receipts.length > 0);
  await vi.waitUntil(() => sent().length === 1);
  await refreshTopics(["tasks"]);
  expect(await followed).toHaveLength(1);
  await refreshTopics(["tasks"]);
  expect(sent()).toHaveLength(2);
});
