// What the person is writing to a task. It is the same draft in the task's conversation and in the Inbox.

import { useMutation } from "@tanstack/react-query";
import { call } from "../../api/cache";
import type { RunId, TaskId } from "../../api/protocol";
import { useDraft } from "../../state/drafts";

export function useNote(run: RunId, task: TaskId) {
  const draft = useDraft(`note ${run} ${task}`, { text: "" });
  const { text } = draft.value;
  const sending = useMutation({
    mutationFn: (interrupt: boolean) => call("task/note", { run, task, text, interrupt }),
    onSuccess: draft.clear,
  });
  return { draft, text, isEmpty: !text.trim(), sending };
}
