// Drafted tasks that wait to be kept in the open plan, or discarded.

import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { read } from "../../api/cache";
import { EVERYTHING, inboxPagesOf } from "../../api/lists";
import type { DraftTask, Item, ProjectId } from "../../api/protocol";
import { Callout } from "../../components/Callout";
import { RefusedInline } from "../../components/Refused";
import { KeepOrDiscard, Tracked } from "../../features/contract/DraftedTasks";
import { useTicks } from "../../features/contract/ticks";
import { t } from "../../text/language";
import styles from "./PendingDraft.module.css";

/** The project's oldest open draft, for the Plan screen. */
export function PendingDraft({ project }: { project: ProjectId }) {
  const filter = { ...EVERYTHING, project, open_only: true, type: "plan.drafted" };
  const item = useInfiniteQuery(inboxPagesOf(filter, null)).data?.pages[0]?.items[0];
  const body = useQuery({ ...read("item/read", { item: item?.id ?? "" }), enabled: !!item }).data?.body;
  if (!item || body?.type !== "referral" || body.referral.type !== "draft") return null;
  return <DraftNotice key={item.id} item={item} tasks={body.referral.tasks} />;
}

function DraftNotice({ item, tasks }: { item: Item; tasks: DraftTask[] }) {
  const ticks = useTicks(item, tasks.length);
  return (
    <Callout
      tone="active"
      title={t("Drafted for: {wish}", { wish: item.title })}
      action={<KeepOrDiscard ticks={ticks} />}
    >
      <div className={styles.short}>
        <Tracked tasks={tasks} ticks={ticks} />
      </div>
      {ticks.error && <RefusedInline error={ticks.error} />}
    </Callout>
  );
}
