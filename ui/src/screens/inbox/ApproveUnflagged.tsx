// Approves in one go the open project's changes that nothing warns about, after showing which those are. The
// daemon decides that.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { read, useCall } from "../../api/cache";
import type { Item, Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Overlay";
import { Loaded, RefusedInline } from "../../components/Refused";
import { ListWell } from "../../components/Well";
import { plural, t } from "../../text/language";
import { announce, whatLanded } from "./decision";
import { draftKey, typedMessage } from "./review";

export function ApproveUnflagged({ project, items }: { project: Project; items: Item[] }) {
  /** Those in the list at the click, so that nothing is approved that arrived afterwards. */
  const [asked, setAsked] = useState<Item[]>();
  const open = items.filter((item) => item.open && item.kind === "proposal" && item.project === project.id);
  return (
    <>
      {open.length > 1 && (
        <Button variant="quiet" onPress={() => setAsked(open)}>
          {t("Approve several…")}
        </Button>
      )}
      {asked && <Question project={project} items={asked} onClose={() => setAsked(undefined)} />}
    </>
  );
}

function Question({ project, items, onClose }: { project: Project; items: Item[]; onClose: () => void }) {
  // One whose commit message the person has edited is left, since it would land with the proposed one.
  const ids = items.filter((item) => !typedMessage(draftKey(item))).map(({ id }) => id);
  const query = useQuery({
    ...read("inbox/unflagged", { items: ids }),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  const unflagged = items.filter(({ id }) => query.data?.includes(id));
  const left = items.length - unflagged.length;
  const leaves = left > 0 ? plural(left, "{count} needs a closer look.", "{count} need a closer look.") : "";
  const approve = useCall("inbox/approve", async ({ landed }) => {
    const approved = plural(landed.length, "Approved {count} change.", "Approved {count} changes.");
    const allLanded = landed.length === unflagged.length;
    announce(
      allLanded
        ? { text: `${approved} ${leaves}`, items: landed }
        : await whatLanded(unflagged.map(({ id }) => id)),
    );
    onClose();
  });
  return (
    <FormDialog
      label={t("Approve the changes in {name} that have no warnings?", { name: project.name })}
      submit={
        unflagged.length > 0
          ? plural(unflagged.length, "Approve {count} change", "Approve {count} changes")
          : t("Approve")
      }
      isDisabled={unflagged.length === 0}
      isPending={approve.isPending}
      onSubmit={() => approve.mutate({ items: unflagged.map(({ id }) => id) })}
      onClose={onClose}
    >
      {approve.error && <RefusedInline error={approve.error} />}
      <Loaded query={query}>
        {() => (
          <>
            {unflagged.length > 0 && (
              <ListWell label={t("Changes")} rows={unflagged} rowKey={({ id }) => id}>
                {({ title }) => <span className="truncate">{title}</span>}
              </ListWell>
            )}
            <p className="muted">
              {unflagged.length > 0 &&
                t("These passed their checks and reviews, and nothing warns about them.")}{" "}
              {leaves}
            </p>
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
