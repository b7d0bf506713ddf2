// What can follow a run that has landed something.

import { SquareTerminal } from "lucide-react";
import { useState } from "react";
import { useProjects } from "../../../api/lists";
import type { RunSummary } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { NewBackgroundJob } from "../../../features/background-jobs/NewBackgroundJob";
import { t } from "../../../text/language";

export function WatchCommand({ run }: { run: RunSummary }) {
  const project = useProjects().find(({ id }) => id === run.project);
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="quiet" icon={SquareTerminal} onPress={() => setOpen(true)}>
        {t("Watch a command")}
      </Button>
      {open && project && (
        <NewBackgroundJob
          project={project}
          from={{ after: run.id, goal: t("Test what landed on {branch}", { branch: run.branch }) }}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
