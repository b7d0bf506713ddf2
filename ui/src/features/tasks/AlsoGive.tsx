// Giving a task to one more agent, so that the person can choose between the results.

import { ChevronDown } from "lucide-react";
import { MenuTrigger } from "react-aria-components";
import { useCall } from "../../api/cache";
import type { RunSummary, TaskView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { PopupMenu } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { t } from "../../text/language";
import { Builders } from "./Builders";

export function AlsoGive({ run, task }: { run?: RunSummary; task?: TaskView }) {
  const also = useCall("task/also");
  if (!run || !task?.actions.includes("also_give")) return null;
  return (
    <>
      <MenuTrigger>
        <Button isPending={also.isPending}>
          {t("Also give to")} <ChevronDown />
        </Button>
        <PopupMenu>
          <Builders
            project={run.project}
            last={task.builder?.worker}
            onChoose={(worker) => also.mutate({ run: run.id, task: task.id, worker })}
          />
        </PopupMenu>
      </MenuTrigger>
      {also.error && <RefusedInline error={also.error} />}
    </>
  );
}
