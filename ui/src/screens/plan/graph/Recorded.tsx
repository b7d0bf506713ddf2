// The task graphs that were checked in this project before, by the person or by an agent.

import { useQuery } from "@tanstack/react-query";
import { read, useCall } from "../../../api/cache";
import type { ProjectId } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { RefusedInline } from "../../../components/Refused";
import { t } from "../../../text/language";
import { openText } from "./document";

const SHOWN = 5;

export function Recorded({ project }: { project: ProjectId }) {
  const records = useQuery({ ...read("graph/records", { project }), refetchOnMount: "always" });
  const open = useCall("graph/record", ({ listing, task_graph }) =>
    openText(project, listing.goal, task_graph),
  );
  const error = records.error ?? open.error;
  return (
    <>
      {records.data?.slice(0, SHOWN).map(({ id, goal }) => (
        <Button key={id} onPress={() => open.mutate({ project, record: id })}>
          <span className="truncate">{t("Open again: {goal}", { goal })}</span>
        </Button>
      ))}
      {error && <RefusedInline error={error} />}
    </>
  );
}
