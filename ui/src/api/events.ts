// The page's one subscription, and what each event does to the cache. Events are applied in batches, so a
// burst of them costs one render.

import { queryOptions } from "@tanstack/react-query";
import { create } from "zustand";
import { advance } from "./advance";
import { cache, refreshTopics } from "./cache";
import { followLanguage } from "./language";
import { type Event, REPORTS, type Refusal, type RunId, type RunView } from "./protocol";
import { request, subscribe } from "./shell";

const BATCH_MS = 50;

interface Link {
  /** The daemon has been heard. Nothing is read before that, or an event could fall in between. */
  begun: boolean;
  /** Why it is not being heard now. */
  error?: Refusal;
}

export const useLink = create<Link>(() => ({ begun: false }));

/** For each read of a run that is under way, the events applied since it began. */
const missed = new Set<Event[]>();
let batch: Event[] = [];

export async function connect(): Promise<void> {
  const onLost = (error: Refusal) => useLink.setState({ error });
  useLink.setState({ error: undefined });
  try {
    // Side by side, so that learning the language costs the launch no time.
    await Promise.all([subscribe(hear, onLost), followLanguage()]);
    void cache.invalidateQueries();
    useLink.setState({ begun: true });
  } catch (error) {
    onLost(error as Refusal);
  }
}

/** A run that follows its events. */
export function liveRun(run: RunId) {
  return queryOptions({
    queryKey: ["run/read", { run }],
    queryFn: async () => {
      const events: Event[] = [];
      missed.add(events);
      const view = await request("run/read", { run }).finally(() => missed.delete(events));
      return advance(view, events);
    },
  });
}

function hear(event: Event) {
  if (batch.push(event) === 1) setTimeout(applyBatch, BATCH_MS);
}

function applyBatch() {
  const events = batch;
  batch = [];
  for (const log of missed) log.push(...events);
  // Setting a run's data marks it as fresh, so one that is to be read again when it is next shown is left alone.
  cache.setQueriesData<RunView>(
    { queryKey: ["run/read"], predicate: (query) => query.isActive() || !query.state.isInvalidated },
    (view) => view && advance(view, events),
  );

  void refreshTopics([...new Set(events.flatMap(({ body }) => REPORTS[body.type]))]);
}
