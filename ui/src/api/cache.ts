// The cache of the daemon's replies, keyed by `[method, params]`. Nothing in it is polled. The method table says
// which replies an event or a call makes stale, and those are read again. What can also change outside Nodgate
// is read again when it is shown or the window regains focus.

import { QueryClient, QueryObserver, queryOptions, useMutation } from "@tanstack/react-query";
import { CHANGES, type ErrorCode, READS, REPORTS, type Refusal, type Topic } from "./protocol";
import { type Method, type Params, type Reply, request } from "./shell";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: Refusal;
  }
}

export const cache = new QueryClient({
  defaultOptions: {
    queries: {
      // The daemon is on this machine, so being offline stops nothing.
      networkMode: "always",
      // A restart of the daemon cuts off a read. Any other refusal would only be repeated.
      retry: (failures, error) => failures === 0 && error.code === "daemon_unreachable",
      retryDelay: 0,
    },
    mutations: { networkMode: "always" },
  },
});

const READERS = Object.entries(READS) as [Method, Topic[]][];
const REPORTED = Object.values(REPORTS).flat();

for (const [method] of READERS.filter(([, topics]) => topics.every((topic) => REPORTED.includes(topic)))) {
  // These replies can be very large, and comparing one with the last costs more than it saves.
  cache.setQueryDefaults([method], { staleTime: Number.POSITIVE_INFINITY, structuralSharing: false });
}

const AWAY: ErrorCode[] = ["daemon_unreachable", "data_unreadable"];

/** For `useQuery(read("plan/read", { project, plan: null }))`. */
export function read<M extends Method>(method: M, params: Params<M>) {
  const queryKey = [method, params];
  // While the daemon is away the last reply stands. A refusal would take the screen's place, and with it
  // whatever was typed there. The absence has a notice of its own, and its end reads everything again.
  const orLast = (error: Refusal) => {
    const last = cache.getQueryData<Reply<M>>(queryKey);
    if (last === undefined || !AWAY.includes(error.code)) throw error;
    return last;
  };
  return queryOptions({ queryKey, queryFn: () => request(method, params).catch(orLast) });
}

/** The latest call, for as long as it is under way. */
let latest: { name: string; reply: Promise<unknown> } | undefined;

/**
 * Calls a method that changes something, and resolves once what it changed has been read again. The same call
 * again while it is under way, as from a double click, joins it.
 */
export function call<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
  const name = JSON.stringify([method, params]);
  if (latest?.name === name) return latest.reply as Promise<Reply<M>>;
  const reply: Promise<Reply<M>> = request(method, params).finally(async () => {
    await refreshTopics(CHANGES[method] ?? []);
    if (latest?.reply === reply) latest = undefined;
  });
  latest = { name, reply };
  return reply;
}

/** For a call whose refusal needs no handling, since it is shown as its `error`. */
export const isShown = () => {};

export function useCall<M extends Method>(method: M, onSuccess?: (reply: Reply<M>) => unknown) {
  return useMutation({ mutationFn: (params: Params<M>) => call(method, params), onSuccess });
}

/** The refusal, if any, of whichever of these was made last. */
export function lastError(...calls: { submittedAt: number; error: Refusal | null }[]): Refusal | null {
  return calls.reduce((one, other) => (other.submittedAt > one.submittedAt ? other : one)).error;
}

/**
 * Reads again the replies to `method` whose parameters include `params`. A read under way may be older than
 * the reason for this call, so it is let finish and then repeated; cancelling it instead would show nothing
 * for as long as events keep coming.
 */
export async function refresh<M extends Method>(method: M, params: Partial<Params<M>> = {}): Promise<void> {
  const filter = { queryKey: [method, params] };
  const underWay = cache.getQueryCache().findAll({ ...filter, fetchStatus: "fetching" });
  await Promise.allSettled(underWay.map((query) => query.promise));
  await cache.invalidateQueries(filter, { cancelRefetch: false });
}

/** Reads again every reply that depends on one of these. */
export async function refreshTopics(changed: Topic[]): Promise<void> {
  const stale = READERS.filter(([, topics]) => topics.some((topic) => changed.includes(topic)));
  await Promise.all(stale.map(([method]) => refresh(method)));
}

/** Follows a reply until `isFinal` holds for it. */
export async function readUntil<M extends Method>(
  method: M,
  params: Params<M>,
  isFinal: (reply: Reply<M>) => boolean,
): Promise<Reply<M>> {
  await refresh(method, params);
  const observer = new QueryObserver(cache, { ...read(method, params), refetchOnMount: "always" });
  return new Promise<Reply<M>>((resolve, reject) =>
    observer.subscribe(({ data, error, isFetching }) => {
      if (isFetching) return;
      if (error) reject(error);
      else if (data !== undefined && isFinal(data)) resolve(data);
    }),
  ).finally(() => observer.destroy());
}
