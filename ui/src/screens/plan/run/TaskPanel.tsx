// A task of a run, beside the others: its conversation.

import { X } from "lucide-react";
import type { RunSummary, TaskView } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Conversation } from "../../../features/tasks/Conversation";
import { taskName } from "../../../text/format";
import { t } from "../../../text/language";
import { Panel, PanelHeading } from "../Layout";

export function TaskPanel({ run, task, onClose }: { run: RunSummary; task: TaskView; onClose: () => void }) {
  return (
    <Panel label={taskName(task.id)}>
      <PanelHeading title={task.title}>
        <Button variant="quiet" icon={X} aria-label={t("Close the task")} onPress={onClose} />
      </PanelHeading>
      <Conversation run={run} task={task} />
    </Panel>
  );
}
