// Saying yes or no to an item, and taking that back. One answer is under way at a time.

import { useMutation } from "@tanstack/react-query";
import { create } from "zustand";
import { call, isShown, lastError, readUntil, useCall } from "../../api/cache";
import type { Item, ItemApprove, ItemDetail, ItemId } from "../../api/protocol";
import { unlessMoved } from "../../state/navigation";
import { list } from "../../text/format";
import { t } from "../../text/language";

export interface Decided {
  /** What was done, in words. */
  text: string;
  /** The proposals that Undo would take back, in the order in which they were decided. */
  items: ItemId[];
  /** A proposal that was sent back. The words hold until its next version comes. */
  sentBack?: Item;
}

/** `awaited` is a proposal that the person asked to have back. When it returns, it is shown. */
export const useLastDecision = create<{ decided?: Decided; awaited?: ItemId }>(() => ({}));

export const announce = (decided?: Decided) => useLastDecision.setState({ decided }, true);
export const awaitReturn = (awaited?: ItemId) => useLastDecision.setState({ awaited }, true);

/** After approvals that did not all land: which did, and why each of the others did not. */
export async function whatLanded(items: ItemId[]): Promise<Decided & { withdrawn: boolean }> {
  // One can be refused while another is still landing.
  const isOver = ({ body }: ItemDetail) => body.type !== "proposal" || body.proposal.state.type !== "landing";
  const details = await Promise.all(items.map((item) => readUntil("item/read", { item }, isOver)));
  const changes = details.flatMap(({ item, body }) =>
    body.type === "proposal" ? [{ id: item.id, title: item.title, state: body.proposal.state }] : [],
  );
  const landed = changes.filter(({ state }) => state.type === "landed");
  const missed = changes.flatMap(({ title, state }) => {
    const why = state.type === "withdrawn" ? state.reason : state.type === "open" && state.obstacle?.message;
    return state.type === "landed" ? [] : t("“{title}” did not land. {why}", { title, why: why || "" });
  });
  const titles = list(landed.map(({ title }) => t("“{title}”", { title })));
  return {
    text: [landed.length > 0 ? t("Landed: {titles}.", { titles }) : t("Nothing landed."), ...missed].join(
      "\n",
    ),
    items: landed.map(({ id }) => id),
    withdrawn: changes.some(({ state }) => state.type === "withdrawn"),
  };
}

/** Approvals to make in turn. It is called at the press, so it can read what has been typed since the last render. */
type Approvals = () => Partial<ItemApprove>[];

/**
 * Gives the props of the two buttons. The callbacks are those of the moment of the press. Those in `after`
 * always run; the others unless the person has moved on. An event can take the buttons away before the reply
 * comes, so nothing here relies on their being there.
 */
export function useDecision(
  item: ItemId,
  onRejected: () => void,
  after?: { yes: () => void; no: () => void; refused?: () => void },
) {
  const yes = useMutation({
    mutationFn: async (approvals: Partial<ItemApprove>[]) => {
      for (const how of approvals)
        await call("item/approve", { item, with_parents: false, consent: null, commit: null, ...how });
    },
  });
  const no = useCall("item/reject");
  const follow = (reply: Promise<unknown>, next: () => void, always?: () => void, refused = isShown) =>
    reply.then(unlessMoved(next)).then(always, refused);
  return {
    error: lastError(no, yes),
    submittedAt: Math.max(no.submittedAt, yes.submittedAt),
    approve: (how: Partial<ItemApprove> | Approvals, onSuccess: () => void) => ({
      isPending: yes.isPending,
      isDisabled: no.isPending,
      onPress: () => {
        const reply = yes.mutateAsync(typeof how === "function" ? how() : [how]);
        return follow(reply, onSuccess, after?.yes, after?.refused);
      },
    }),
    reject: {
      isPending: no.isPending,
      isDisabled: yes.isPending,
      onPress: () => follow(no.mutateAsync({ item }), onRejected, after?.no),
    },
  };
}
