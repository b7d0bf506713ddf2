// The task graph that is open in each project, and the workers that the person pinned in it, as a draft.

import { readText } from "../../../api/files";
import type { ProjectId, Staffing, TaskId, WorkerId } from "../../../api/protocol";
import { useStored, writeDraft } from "../../../state/drafts";

export interface Opened {
  /** Stands for the text in the cache's keys. */
  serial: number;
  name: string;
  text: string;
  pins: Record<TaskId, WorkerId>;
}

export const useOpened = (project: ProjectId) => useStored<Opened>(`graph ${project}`);

export async function openFile(project: ProjectId, file: File) {
  openText(project, file.name, await readText(file));
}

export function openText(project: ProjectId, name: string, text: string) {
  writeDraft(`graph ${project}`, { serial: Date.now(), name, text, pins: {} } satisfies Opened);
}

/** Without a worker, the score decides again. */
export function pin(project: ProjectId, opened: Opened, node: TaskId, worker?: WorkerId) {
  const others = Object.entries(opened.pins).filter(([id]) => id !== node);
  const pins = Object.fromEntries(worker === undefined ? others : [...others, [node, worker]]);
  writeDraft(`graph ${project}`, { ...opened, pins });
}

export function staffing({ pins }: Opened): Staffing {
  return { pins, roster: null, worker: null, model: null, claude_command: null, responses_provider: null };
}
