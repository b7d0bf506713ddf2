// Home: every project's decisions, then its updates. An item that arrives never takes focus and never
// replaces the one being read.

import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { type MouseEvent, useEffect, useMemo, useRef, useState } from "react";
import { read } from "../../api/cache";
import { inboxPagesOf, useActiveRun, useProjects } from "../../api/lists";
import type { Item, ItemDetail, ItemId, Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Tick } from "../../components/Fields";
import { useKey } from "../../components/keys";
import { ListAndDetail } from "../../components/ListAndDetail";
import { Placeholder } from "../../components/Placeholder";
import { Loaded } from "../../components/Refused";
import { Screen } from "../../components/Screen";
import { itemLook } from "../../components/states";
import { VirtualList } from "../../components/VirtualList";
import { go, goToRun, unlessMoved, useNavigation } from "../../state/navigation";
import { when } from "../../text/format";
import { plural, t } from "../../text/language";
import { ApproveUnflagged } from "./ApproveUnflagged";
import { ProposedFix, Question } from "./Asks";
import { BackgroundJobEvent, ObserverConsent } from "./BackgroundJobItems";
import { BackgroundJobRequest } from "./BackgroundJobRequest";
import { ConsentSheet } from "./consent/ConsentSheet";
import { HostQuestion } from "./HostQuestion";
import styles from "./InboxScreen.module.css";
import { Bulk, Filters } from "./ListTools";
import { Notice, Problem } from "./Messages";
import { headingOf, mergePages, nextDecision } from "./order";
import { PullFeedbackItem } from "./PullFeedbackItem";
import { ProposalView } from "./proposal/ProposalView";
import { ReferralItem } from "./Referrals";
import { FailedTrial, ProposedCommands } from "./TrialItems";
import { filterOf, isNarrowed, SHOWN, type View, WHOLE } from "./view";
import { WithheldFiles } from "./WithheldFiles";

const show = (item?: Item) => go({ screen: "inbox", item: item?.id });

export function InboxScreen({ project, item: current }: { project: Project; item?: ItemId }) {
  const [view, setView] = useState(WHOLE);
  const filter = filterOf(view);
  const inbox = useInfiniteQuery({ ...inboxPagesOf(filter, view.group), placeholderData: keepPreviousData });
  const items = useMemo(() => mergePages(inbox.data?.pages ?? []), [inbox.data]);
  const projects = useProjects();
  const list = useRef<HTMLDivElement>(null);

  /** "all" is every item that matches, also those that are not loaded. */
  const [ticked, setTicked] = useState<ItemId[] | "all">([]);
  const toggle = (id: ItemId) => {
    const ids = ticked === "all" ? items.map((item) => item.id) : ticked;
    setTicked(ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]);
  };
  useKey("x", () => current && toggle(current));
  const changeView = (changes: Partial<View>) => {
    if (changes.text === view.text) return;
    setView({ ...view, ...changes });
    setTicked([]);
  };

  // An item that was just decided can still be open in the list, until its event is heard.
  const decided = useRef(new Set<ItemId>());
  const undecided = (item: Item) => item.open && !decided.current.has(item.id);
  const first = current === undefined ? items.find(undecided) : undefined;
  useEffect(() => {
    if (first) go({ ...useNavigation.getState().place, screen: "inbox", item: first.id });
  }, [first]);

  const onDecided = unlessMoved((ids: ItemId[]) => {
    for (const id of ids) decided.current.add(id);
    const next = nextDecision(items, current, decided.current);
    go({ screen: "inbox", item: next?.id, afterDecision: true });
    list.current?.focus();
  });

  const unread = inbox.data?.pages[0]?.unread ?? 0;
  const detail =
    view.shown === "all"
      ? unread > 0 && plural(unread, "{count} unread", "{count} unread")
      : SHOWN()[view.shown].label;
  const rows = () => (
    <VirtualList
      main
      ref={list}
      label={t("Inbox")}
      rows={items}
      rowKey={(item) => item.id}
      rowHeight={56}
      heading={(item) => headingOf(item, view.group)}
      current={current}
      onMove={show}
      onEnd={() => inbox.hasNextPage && inbox.fetchNextPage({ cancelRefetch: false })}
    >
      {(item) => (
        <ItemRow
          item={item}
          project={
            item.project === project.id ? undefined : projects.find(({ id }) => id === item.project)?.name
          }
          ticked={ticked === "all" || ticked.includes(item.id)}
          onTick={() => toggle(item.id)}
        />
      )}
    </VirtualList>
  );
  const listed = (
    <Screen
      title={t("Inbox")}
      detail={<span className="truncate">{detail}</span>}
      actions={<ApproveUnflagged project={project} items={items} />}
    >
      <Filters view={view} project={project} onChange={changeView} onTickAll={() => setTicked("all")} />
      {inbox.data && items.length === 0 && isNarrowed(view) && (
        <p className={styles.none}>{t("No item matches.")}</p>
      )}
      <Loaded query={inbox}>{rows}</Loaded>
      {ticked.length > 0 && (
        <Bulk
          selection={ticked === "all" ? { type: "matching", filter } : { type: "items", items: ticked }}
          ticked={ticked === "all" ? items : items.filter(({ id }) => ticked.includes(id))}
          hasMore={inbox.hasNextPage}
          snoozed={filter.snoozed}
          onDone={() => setTicked([])}
        />
      )}
    </Screen>
  );
  return (
    <ListAndDetail list={listed}>
      {current === undefined ? (
        inbox.data && !isNarrowed(view) && <Clear project={project} />
      ) : (
        <Detail key={current} id={current} onDecided={onDecided} />
      )}
    </ListAndDetail>
  );
}

interface RowProps {
  item: Item;
  /** Its name, unless it is the project that is open. */
  project?: string;
  ticked: boolean;
  onTick: () => void;
}

function ItemRow({ item, project, ticked, onTick }: RowProps) {
  const { icon: Icon, tone, label } = itemLook(item);
  // A row can hold no control of its own, so this is for the pointer, and the keyboard has X.
  const box = {
    title: t("Tick (X)"),
    onClick: (event: MouseEvent) => {
      event.stopPropagation();
      onTick();
    },
  };
  return (
    <div className={styles.row} data-open={item.open}>
      <span className={styles.mark} data-ticked={ticked} {...box}>
        <Icon data-tone={tone} role="img" aria-label={ticked ? t("Ticked: {label}", { label }) : label} />
        <Tick state={ticked} />
      </span>
      <span className={`${styles.title} truncate`} title={item.title}>
        {item.title}
      </span>
      <span className={`${styles.line} muted small`}>
        {project && (
          <>
            <span className={`${styles.project} truncate`} title={project}>
              {project}
            </span>
            {" · "}
          </>
        )}
        <span className="truncate" title={item.line}>
          {item.line}
        </span>
      </span>
      <span className="muted small">{when(item.created_at)}</span>
    </div>
  );
}

function Clear({ project }: { project: Project }) {
  const run = useActiveRun(project.id);
  const action = run ? (
    <Button onPress={() => goToRun(run)}>{t("Show the run")}</Button>
  ) : (
    <Button onPress={() => go({ screen: "plan" })}>{t("Open the plan")}</Button>
  );
  return (
    <Placeholder icon={Inbox} title={t("Nothing needs you")} action={action}>
      <p className="muted">{t("Questions, changes for you to approve and the ends of jobs appear here.")}</p>
    </Placeholder>
  );
}

function Detail({ id, onDecided }: { id: ItemId; onDecided: (items: ItemId[]) => void }) {
  const view = ({ item, body }: ItemDetail) => {
    switch (body.type) {
      case "consent":
        return <ConsentSheet item={item} sheet={body.sheet} onDecided={onDecided} />;
      case "observer":
        return <ObserverConsent item={item} sheet={body.sheet} onDecided={onDecided} />;
      case "job_request":
        return <BackgroundJobRequest item={item} spec={body.spec} onDecided={onDecided} />;
      case "proposal":
        return <ProposalView item={item} proposal={body.proposal} onDecided={onDecided} />;
      case "problem":
        return <Problem item={item} failure={body.failure} onDecided={onDecided} />;
      case "question":
        return <Question item={item} text={body.text} onDecided={onDecided} />;
      case "pull_feedback":
        return <PullFeedbackItem item={item} feedback={body.feedback} onDecided={onDecided} />;
      case "fix":
        return <ProposedFix item={item} fix={body.fix} onDecided={onDecided} />;
      case "files":
        return <WithheldFiles item={item} files={body.files} onDecided={onDecided} />;
      case "referral":
        return <ReferralItem item={item} referral={body.referral} onDecided={onDecided} />;
      case "hosts":
        return <HostQuestion item={item} hosts={body.hosts} onDecided={onDecided} />;
      case "trial":
        return <FailedTrial item={item} trial={body.trial} onDecided={onDecided} />;
      case "commands":
        return <ProposedCommands item={item} commands={body.commands} onDecided={onDecided} />;
      case "notice":
        if (item.workload)
          return <BackgroundJobEvent item={item} id={item.workload} text={body.text} onDecided={onDecided} />;
        return <Notice item={item} text={body.text} onDecided={onDecided} />;
    }
  };
  return <Loaded query={useQuery(read("item/read", { item: id }))}>{view}</Loaded>;
}
