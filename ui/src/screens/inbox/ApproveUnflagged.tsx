// Approves in one go the changes that nothing warns about. The daemon decides which those are.

import { useMutation } from "@tanstack/react-query";
import type { BulkDecision, Item } from "../../api/protocol";
import { call } from "../../api/shell";
import { Button } from "../../components/Button";
import { number } from "../../text/format";
import { plural, t } from "../../text/language";
import { announce } from "./decision";
import { draftKey, typedMessage } from "./drafts";

function inWords({ landed, not_landed, left }: BulkDecision): string {
  const sentences = [
    landed.length > 0
      ? plural(landed.length, "Approved {count} change.", "Approved {count} changes.")
      : t("Nothing landed."),
    not_landed.length > 0 && t("Something was in the way of {count}.", { count: number(not_landed.length) }),
    left.length > 0 && plural(left.length, "{count} needs a closer look.", "{count} need a closer look."),
  ];
  return sentences.filter(Boolean).join(" ");
}

/** One whose commit message the person has edited is left, since it would land with the proposed one. */
async function approveAll(items: Item[]): Promise<BulkDecision> {
  const edited = items.filter((item) => typedMessage(draftKey(item))).map(({ id }) => id);
  const others = items.map(({ id }) => id).filter((id) => !edited.includes(id));
  const result = await call("inbox/approve", { items: others });
  return { ...result, left: [...result.left, ...edited] };
}

/** `items` are those in the list, so nothing is approved that arrived after the click. */
export function ApproveUnflagged({ items }: { items: Item[] }) {
  const approve = useMutation({
    mutationFn: approveAll,
    onSuccess: (result) => announce({ text: inWords(result), items: result.landed }),
  });
  const open = items.filter((item) => item.open && item.kind === "proposal");
  const onError = ({ message }: { message: string }) => announce({ text: message, items: [] });
  return (
    (open.length > 1 || approve.isPending) && (
      <Button variant="quiet" isPending={approve.isPending} onPress={() => approve.mutate(open, { onError })}>
        {t("Approve unflagged")}
      </Button>
    )
  );
}
