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
        {t("Send to your team…")}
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
  const present = branch ? t("Send {branch} to your team", { branch }) : t("Send this branch to your team");
  const label = run
    ? t("Send this run's changes to your team")
    : wish.trim()
      ? t("Build something and send it to your team")
      : present;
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
        {start.error && <RefusedInline error={start.error} onRetry={submit} />}
        <p className="muted">
          {t(
            "It is put on top of your team's latest work, in a branch of its own, and is checked, reviewed and fixed there. Your files stay as they are. Nothing is sent until you say so.",
          )}
        </p>
        {!run && (
          <NoteField label={t("Or describe something to build and send instead")} {...draft.field("wish")} />
        )}
      </FormDialog>
    </Repository>
  );
}
