// A run's oldest open question, for its screen.

import { useInfiniteQuery } from "@tanstack/react-query";
import { EVERYTHING, inboxPagesOf } from "../../../api/lists";
import type { RunId } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { go } from "../../../state/navigation";
import { t } from "../../../text/language";

/** With `types`, questions of other types are passed over. */
export function PendingQuestion({ run, types }: { run: RunId; types?: string[] }) {
  const filter = { ...EVERYTHING, origin: run, open_only: true, kind: "question" } as const;
  const items = useInfiniteQuery(inboxPagesOf(filter, null)).data?.pages[0]?.items;
  const item = items?.find(({ type }) => types?.includes(type) ?? true);
  if (!item) return null;
  const action = (
    <Button onPress={() => go({ screen: "inbox", item: item.id })}>{t("See what it asks")}</Button>
  );
  return (
    <Callout tone="warn" title={t("This run needs you")} action={action}>
      {item.line}
    </Callout>
  );
}
