// Brings a snapshot of a run up to date. An event that the snapshot already includes changes nothing, so
// snapshots and events may arrive in any order.

import type { Event, RunView } from "./protocol";

/** Tasks that no event touched keep their identity, so they are not drawn again. */
export function advance(view: RunView, events: Event[]): RunView {
  const news = events.filter((event) => event.run === view.summary.id && event.seq > view.seq);
  if (news.length === 0) return view;

  const tasks = new Map(view.tasks.map((task) => [task.id, task]));
  let { summary, seq } = view;
  for (const event of news) {
    if (event.body.type === "run_changed") summary = event.body.summary;
    if (event.body.type === "task_changed") tasks.set(event.body.task.id, event.body.task);
    if (event.body.type === "task_removed") tasks.delete(event.body.task);
    seq = event.seq;
  }
  return { ...view, summary, seq, tasks: [...tasks.values()] };
}
