// Above the Inbox's list: search, what to show and how to group it. Below it: what to do with ticked items.

import {
  AlarmClock,
  AlarmClockOff,
  Check,
  CheckCheck,
  Folder,
  Group,
  ListFilter,
  Mail,
  MailOpen,
  X,
} from "lucide-react";
import { MenuTrigger, Separator } from "react-aria-components";
import { useCall } from "../../api/cache";
import { useProjects } from "../../api/lists";
import type { Grouping, Item, Mark, Project, Selection } from "../../api/protocol";
import { Button } from "../../components/Button";
import { MenuItem, PopupMenu } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { SearchField } from "../../components/SearchField";
import { number } from "../../text/format";
import { t, worded } from "../../text/language";
import { announce } from "./decision";
import styles from "./InboxScreen.module.css";
import { SHOWN, type View } from "./view";

const GROUPS = worded((): [Grouping, string][] => [
  ["origin", t("Group by run or job")],
  ["thread", t("Group by thread")],
]);

interface FilterProps {
  view: View;
  project: Project;
  onChange: (changes: Partial<View>) => void;
  onTickAll: () => void;
}

export function Filters({ view, project, onChange, onTickAll }: FilterProps) {
  const option = (label: string, icon: typeof Check, on: boolean, changes: Partial<View>) => (
    <MenuItem
      key={label}
      icon={icon}
      label={label}
      aside={on && <Check role="img" aria-label={t("Chosen")} />}
      onAction={() => onChange(changes)}
    />
  );
  return (
    <div className={styles.tools}>
      <SearchField label={t("Search the Inbox")} onSearch={(text) => onChange({ text })} />
      <MenuTrigger>
        <Button variant="quiet" icon={ListFilter} aria-label={t("Filter and group")} />
        <PopupMenu>
          {(Object.keys(SHOWN()) as View["shown"][]).map((shown) =>
            option(SHOWN()[shown].label, ListFilter, view.shown === shown, { shown }),
          )}
          <Separator />
          {option(t("Only {name}", { name: project.name }), Folder, view.project !== null, {
            project: view.project ? null : project.id,
          })}
          {GROUPS().map(([group, label]) =>
            option(label, Group, view.group === group, { group: view.group === group ? null : group }),
          )}
        </PopupMenu>
      </MenuTrigger>
      <Button variant="quiet" icon={CheckCheck} aria-label={t("Tick all")} onPress={onTickAll} />
    </div>
  );
}

interface BulkProps {
  selection: Selection;
  /** The ticked items that have been read, and whether others match too. */
  ticked: Item[];
  hasMore: boolean;
  snoozed: boolean;
  onDone: () => void;
}

function howMany(ticked: Item[], hasMore: boolean, selection: Selection, projects: Project[]): string {
  const count = number(ticked.length);
  const among = projects.filter(({ id }) => ticked.some(({ project }) => project === id));
  const project = among[0]?.name ?? "";
  if (hasMore && selection.type === "matching") {
    return selection.filter.project === null && projects.length > 1
      ? t("{count} or more ticked in all projects", { count })
      : t("{count} or more ticked in {project}", { count, project });
  }
  return among.length === 1
    ? t("{count} ticked in {project}", { count, project })
    : t("{count} ticked in {projects} projects", { count, projects: among.length });
}

export function Bulk({ selection, ticked, hasMore, snoozed, onDone }: BulkProps) {
  const projects = useProjects();
  const change = useCall("inbox/mark", onDone);
  const mark = (mark: Mark) => change.mutate({ selection, mark });
  return (
    <div className={styles.bulk} role="toolbar" aria-label={t("Ticked items")} aria-busy={change.isPending}>
      {change.error && <RefusedInline error={change.error} />}
      <strong>{howMany(ticked, hasMore, selection, projects)}</strong>
      <Button variant="quiet" icon={X} aria-label={t("Untick all")} onPress={onDone} />
      <div className={styles.verbs}>
        <Button icon={MailOpen} aria-label={t("Mark them as read")} onPress={() => mark({ type: "read" })}>
          {t("Read")}
        </Button>
        <Button icon={Mail} aria-label={t("Mark them as unread")} onPress={() => mark({ type: "unread" })}>
          {t("Unread")}
        </Button>
        <Snooze snoozed={snoozed} several onMark={mark} />
      </div>
    </div>
  );
}

/** For the bar of the item that is shown. */
export function SnoozeItem({ item }: { item: Item }) {
  const change = useCall("inbox/mark");
  const mark = (mark: Mark) =>
    change.mutate(
      { selection: { type: "items", items: [item.id] }, mark },
      { onError: ({ message }) => announce({ text: message, items: [] }) },
    );
  return item.open && <Snooze snoozed={item.snoozed_until !== null} onMark={mark} />;
}

function Snooze({
  snoozed,
  several,
  onMark,
}: {
  snoozed: boolean;
  several?: boolean;
  onMark: (mark: Mark) => void;
}) {
  if (snoozed) {
    return (
      <Button
        variant="quiet"
        icon={AlarmClockOff}
        aria-label={several ? t("Bring them back") : t("Bring this back")}
        onPress={() => onMark({ type: "wake" })}
      />
    );
  }
  return (
    <MenuTrigger>
      <Button variant="quiet" icon={AlarmClock} aria-label={several ? t("Snooze them") : t("Snooze this")} />
      <Times onChoose={(until) => onMark({ type: "snooze", until })} />
    </MenuTrigger>
  );
}

const inHours = (hours: number) => Date.now() + hours * 3_600_000;

function morningIn(days: number): number {
  const day = new Date();
  day.setDate(day.getDate() + days);
  return day.setHours(9, 0, 0, 0);
}

const TIMES = worded((): [string, () => number][] => [
  [t("For an hour"), () => inHours(1)],
  [t("For four hours"), () => inHours(4)],
  [t("Until tomorrow morning"), () => morningIn(1)],
  [t("For a week"), () => morningIn(7)],
]);

function Times({ onChoose }: { onChoose: (until: number) => void }) {
  return (
    <PopupMenu>
      {TIMES().map(([label, until]) => (
        <MenuItem key={label} icon={AlarmClock} label={label} onAction={() => onChoose(until())} />
      ))}
    </PopupMenu>
  );
}
