// Says what was just decided, and offers to take it back. No timer hides it: it goes with the next decision,
// when the person leaves the Inbox, or when the version that it promised has come.

import { useMutation, useQuery } from "@tanstack/react-query";
import { Undo2, X } from "lucide-react";
import { useEffect } from "react";
import { call, read } from "../../api/cache";
import type { Item, ItemId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { go, useNavigation } from "../../state/navigation";
import { t } from "../../text/language";
import { announce, awaitReturn, type Decided, useLastDecision } from "./decision";
import { useOrigin } from "./ItemPane";
import styles from "./LastDecision.module.css";

export function LastDecision() {
  const { decided } = useLastDecision();
  const inInbox = useNavigation(({ place }) => place.screen === "inbox");
  useEffect(() => () => (inInbox ? announce() : undefined), [inInbox]);
  return (
    <div role="status" aria-label={t("Last decision")}>
      {decided && inInbox && <Offer key={decided.items.join()} decided={decided} />}
      {decided?.sentBack && <UntilReplaced item={decided.sentBack} />}
      {decided?.items[0] && <UndoUnlessFinal item={decided.items[0]} text={decided.text} />}
    </div>
  );
}

function UndoUnlessFinal({ item, text }: { item: ItemId; text: string }) {
  const body = useQuery(read("item/read", { item })).data?.body;
  const isFinal = body?.type === "proposal" && body.proposal.is_final;
  useEffect(() => {
    if (isFinal) announce({ text, items: [] });
  }, [isFinal, text]);
  return null;
}

function UntilReplaced({ item }: { item: Item }) {
  const latest = useOrigin(item).task?.item ?? item.id;
  useEffect(() => {
    if (latest !== item.id) announce();
  }, [latest, item.id]);
  return null;
}

function Offer({ decided: { text, items } }: { decided: Decided }) {
  const undo = useMutation({
    mutationFn: async () => {
      for (const item of items.toReversed()) {
        // Its own page says how the undo goes, and what to do if something is in the way.
        if (useNavigation.getState().place.screen === "inbox") go({ screen: "inbox", item });
        await call("item/undo", { item, with_dependants: false, commit: null });
      }
    },
  });
  return (
    <div className={styles.offer}>
      <p className={styles.text}>
        {undo.error ? t("Not undone. {message}", { message: undo.error.message }) : text}
      </p>
      <Button variant="quiet" icon={X} aria-label={t("Dismiss")} onPress={() => announce()} />
      {items.length > 0 && !undo.error && (
        <Button
          icon={Undo2}
          shortcut="z"
          isPending={undo.isPending}
          onPress={() => undo.mutate(undefined, { onSuccess: () => awaitReturn(items[0]) })}
        >
          {t("Undo")}
        </Button>
      )}
    </div>
  );
}
