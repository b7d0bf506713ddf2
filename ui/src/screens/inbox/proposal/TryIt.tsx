// Trying a change before deciding: the project's preview command serves it, and the browser opens it.

import { useMutation, useQuery } from "@tanstack/react-query";
import { ExternalLink } from "lucide-react";
import { useEffect, useState } from "react";
import { call, isShown, read, useCall } from "../../../api/cache";
import type { Item, ItemId, Preview } from "../../../api/protocol";
import { openAddress } from "../../../api/shell";
import { useTranscript } from "../../../api/transcript";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { Details } from "../../../components/Details";
import { TextField } from "../../../components/Fields";
import { FormDialog } from "../../../components/Overlay";
import { RefusedInline } from "../../../components/Refused";
import { Transcript } from "../../../components/Transcript";
import { Well } from "../../../components/Well";
import { useDraft } from "../../../state/drafts";
import { t } from "../../../text/language";
import { LivePointing } from "../proof/pointing";

export function TryIt({ item, isDisabled }: { item: Item; isDisabled: boolean }) {
  const [open, setOpen] = useState(false);
  const serving = useQuery(read("preview/read", { item: item.id })).data;
  const stop = useCall("preview/stop");
  return (
    <>
      <Button
        shortcut="t"
        isDisabled={isDisabled}
        isPending={stop.isPending}
        onPress={() => (serving ? stop.mutate({ item: item.id }) : setOpen(true))}
      >
        {serving ? t("Stop trying") : t("Try it")}
      </Button>
      {open && <Start item={item} onClose={() => setOpen(false)} />}
    </>
  );
}

/** Shows the command first: asking for it is the person's consent to run it. */
function Start({ item: { id: item, project }, onClose }: { item: Item; onClose: () => void }) {
  const status = useQuery(read("project/read", { project }));
  const commands = status.data?.commands;
  const draft = useDraft(`preview ${project}`, { command: commands?.preview ?? "" });
  const command = draft.value.command.trim();
  const start = useMutation({
    mutationFn: async () => {
      const { page } = await call("preview/start", { item, command, typed: draft.edited });
      draft.clear();
      await openAddress(page);
    },
  });
  const error = start.error ?? status.error;
  return (
    <FormDialog
      label={t("Try this change")}
      submit={t("Start and open")}
      isDisabled={!commands || !command}
      draft={draft}
      isPending={start.isPending}
      onSubmit={() => start.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="muted">
        {t(
          "This command runs on a private copy that has the change in it, and your browser opens what it serves. It runs code that an agent wrote, and can use the network.",
        )}
      </p>
      <TextField
        code
        autoFocus
        label={t("Preview command")}
        placeholder={t("For example: npm run dev")}
        description={t(
          "The command that starts your site or app. Once it works, it is saved for this project. Files that you did not share are not in the copy.",
        )}
        {...draft.field("command")}
      />
      {error && <RefusedInline error={error} />}
    </FormDialog>
  );
}

/** With a `draft`, the person can point at something in it. */
export function Serving({ item, draft }: { item: ItemId; draft?: string }) {
  const preview = useQuery(read("preview/read", { item })).data;
  return preview && <Served key={preview.job} item={item} preview={preview} draft={draft} />;
}

function Served({ item, preview, draft }: { item: ItemId; preview: Preview; draft?: string }) {
  const open = useMutation({ mutationFn: openAddress });
  // No event says that a preview has ended, by itself or with the daemon, but its output does.
  const { ended, error } = useTranscript(preview.job);
  useEffect(() => {
    if (ended || error) void call("preview/stop", { item }).catch(isShown);
  }, [ended, error, item]);
  const action = (
    <Button icon={ExternalLink} onPress={() => open.mutate(preview.page)}>
      {t("Open")}
    </Button>
  );
  return (
    <Callout tone="active" title={t("Running at {address}", { address: preview.address })} action={action}>
      {open.error && <p>{open.error.message}</p>}
      {draft && <LivePointing item={item} draft={draft} />}
      <Details label={t("Its output")}>
        <Well>
          <Transcript job={preview.job} label={t("Output of the preview")} />
        </Well>
      </Details>
    </Callout>
  );
}
