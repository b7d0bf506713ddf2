// Editing a change by hand: in another program, or one line at a time in the diff.

import { useMutation, useQuery } from "@tanstack/react-query";
import { ChevronDown, Code, FolderOpen, Pencil, SquareTerminal } from "lucide-react";
import { useState } from "react";
import { MenuTrigger } from "react-aria-components";
import { lastError, read, refresh, useCall } from "../../../api/cache";
import type { Item } from "../../../api/protocol";
import { openChange, type Program } from "../../../api/shell";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { Confirm, MenuItem, PopupMenu } from "../../../components/Overlay";
import { RefusedInline } from "../../../components/Refused";
import { list } from "../../../text/format";
import { plural, t } from "../../../text/language";
import { announce } from "../decision";

export function TakeOver({ item }: { item: Item }) {
  const open = useMutation({
    mutationFn: (program: Program) => openChange(item.id, program),
    onError: ({ message, hint }) => announce({ text: [message, hint].join(" "), items: [] }),
    onSettled: () => refresh("proposal/edits"),
  });
  return (
    <MenuTrigger>
      <Button icon={Pencil} isPending={open.isPending}>
        {t("Edit it myself")} <ChevronDown />
      </Button>
      <PopupMenu>
        <MenuItem icon={Code} label={t("In my editor")} onAction={() => open.mutate("editor")} />
        <MenuItem icon={SquareTerminal} label={t("In a terminal")} onAction={() => open.mutate("terminal")} />
        <MenuItem icon={FolderOpen} label={t("Show its files")} onAction={() => open.mutate("files")} />
      </PopupMenu>
    </MenuTrigger>
  );
}

/** What the person has edited and not yet handed in. It is read again whenever they come back to the window. */
export function OwnEdits({ item }: { item: Item }) {
  const folder = useQuery(read("proposal/edits", { item: item.id })).data;
  const [discarding, setDiscarding] = useState(false);
  const discard = useCall("proposal/discard_edits");
  const take = useCall("proposal/take_edits", () =>
    announce({
      text: t("Your edits are being checked. The new version will come to the Inbox."),
      items: [],
      sentBack: item,
    }),
  );
  if (!folder || folder.edited.length === 0) return null;
  const error = lastError(take, discard);
  const actions = (
    <>
      <Button isPending={discard.isPending} onPress={() => setDiscarding(true)}>
        {t("Discard my edits")}
      </Button>
      <Button variant="primary" isPending={take.isPending} onPress={() => take.mutate({ item: item.id })}>
        {t("Check my edits")}
      </Button>
    </>
  );
  return (
    <>
      <Callout
        tone="active"
        title={plural(folder.edited.length, "You have edited {count} file", "You have edited {count} files")}
        action={actions}
      >
        <p className="muted truncate">{list(folder.edited)}</p>
        <p className="muted">
          {t("Your edits become a new version once they have been checked and reviewed.")}
        </p>
      </Callout>
      {error && <RefusedInline error={error} />}
      {discarding && (
        <Confirm
          label={t("Discard your edits?")}
          yes={t("Discard my edits")}
          no={t("Keep them")}
          onConfirm={() => discard.mutate({ item: item.id })}
          onClose={() => setDiscarding(false)}
        >
          {t("The files go back to the agent's version.")}
        </Confirm>
      )}
    </>
  );
}
