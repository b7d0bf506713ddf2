// The agents that can build, as the items of a menu.

import { useQuery } from "@tanstack/react-query";
import { Bot } from "lucide-react";
import { read } from "../../api/cache";
import type { ProjectId, WorkerId } from "../../api/protocol";
import { MenuItem } from "../../components/Overlay";
import { t } from "../../text/language";

interface BuildersProps {
  project: ProjectId;
  /** The name of the one that had the task. */
  last?: string;
  onChoose: (worker: WorkerId) => void;
}

export function Builders({ project, last, onChoose }: BuildersProps) {
  const workers = useQuery({ ...read("worker/list", { project }), staleTime: 60_000 });
  const builders = workers.data?.filter(({ worker }) => worker.roles.includes("builder")) ?? [];
  if (builders.length === 0) {
    const label = workers.isPending
      ? t("Looking for agents…")
      : (workers.error?.message ?? t("No agent can build"));
    return <MenuItem isDisabled icon={Bot} label={label} />;
  }
  return builders.map(({ worker, readiness: { state } }) => (
    <MenuItem
      key={worker.id}
      icon={Bot}
      label={worker.name}
      aside={state !== "ready" ? t("Not ready") : worker.name === last && t("Tried last")}
      isDisabled={state !== "ready"}
      onAction={() => onChoose(worker.id)}
    />
  ));
}
