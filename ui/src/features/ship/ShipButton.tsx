// Starts shipping what a run landed, the current branch, or something still to be built. It pushes nothing.

import { useQuery } from "@tanstack/react-query";
import { Ship } from "lucide-react";
import { useState } from "react";
import { read, useCall } from "../../api/cache";
import type { ProjectId, RunId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { NoteField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Repository } from "../../state/chores";
import { useDraft } from "../../state/drafts";
import { goToRun, unlessMoved } from "../../state/navigation";
import { DEFAULT_OPTIONS } from "../../state/runOptions";
import { t } from "../../text/language";

interface Props {
  project: ProjectId;
  run?: RunId;
}

export function ShipButton(props: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={Ship} onPress={() => setOpen(true)}>
        {t("Ship…")}
      </Button>
      {open && <Form {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function Form({ project, run, onClose }: Props & { onClose: () => void }) {
  const draft = useDraft(`ship ${project}`, { wish: "" });
  const wish = run ? "" : draft.value.wish;
  const branch = useQuery(read("project/read", { project })).data?.branch;
  const follow = unlessMoved(goToRun);
  const start = useCall("ship/start", ({ summary }) => {
    if (wish) draft.clear();
    onClose();
    follow(summary);
  });
  const submit = () =>
    start.mutate({
      project,
      run: run ?? null,
      requirement: wish.trim() || null,
      options: DEFAULT_OPTIONS,
      environment: {},
    });
  const present = branch ? t("Ship {branch}", { branch }) : t("Ship this branch");
  const label = run ? t("Ship what this run landed") : wish.trim() ? t("Ship something new") : present;
  return (
    <Repository value={{ project }}>
      <FormDialog
        label={label}
        submit={t("Get it ready")}
        draft={run ? undefined : draft}
        isPending={start.isPending}
        onSubmit={submit}
        onClose={onClose}
      >
        {start.error && <RefusedInline error={start.error} />}
        <p className="muted">
          {t(
            "It goes on a branch of its own, on top of the latest trunk, and is checked, reviewed and fixed there. Your files stay as they are. Nothing is pushed until you say so.",
          )}
        </p>
        {!run && (
          <NoteField label={t("Or describe something to build and ship instead")} {...draft.field("wish")} />
        )}
      </FormDialog>
    </Repository>
  );
}
