// The way on from a clash in Get latest.

import { useCall } from "../../api/cache";
import type { ProjectId, Refusal } from "../../api/protocol";
import { Button } from "../../components/Button";
import { RefusedInline } from "../../components/Refused";
import { askChore } from "../../state/chores";
import { goToRun } from "../../state/navigation";
import { useRunOptions } from "../../state/runOptions";
import { t } from "../../text/language";

export function SortOut({ project, clash }: { project: ProjectId; clash: Refusal }) {
  const options = useRunOptions(project);
  const start = useCall("git/sort_out", ({ summary }) => [askChore(), goToRun(summary)]);
  if (start.error) return <RefusedInline error={start.error} />;
  const action = (
    <Button isPending={start.isPending} onPress={() => start.mutate({ project, options })}>
      {t("Have an agent sort this out")}
    </Button>
  );
  return <RefusedInline error={clash} action={action} />;
}
