// A task's steps, messages and versions as one list, in the order in which they happened.

import type { JobView, Message, TaskVersion, TaskView } from "../../api/protocol";

interface Entry {
  key: string;
  at: number;
  job?: JobView;
  message?: Message;
  version?: TaskVersion;
}

/** One moment can end a step, offer or say something, and start the next step. The sort keeps that order. */
export function entriesOf(
  { jobs, messages }: Pick<TaskView, "jobs" | "messages">,
  versions: TaskVersion[],
): Entry[] {
  return [
    ...versions.map((version) => ({ key: version.item, at: version.at, version })),
    ...messages.map((message, place) => ({ key: `message ${place}`, at: message.at, message })),
    ...jobs.map((job) => ({ key: `job ${job.id}`, at: job.started_at, job })),
  ].sort((one, other) => one.at - other.at);
}
