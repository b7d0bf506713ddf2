// The screens that the sidebar and the command palette lead to.

import {
  ChartColumn,
  Inbox,
  ListTodo,
  type LucideIcon,
  MessageSquare,
  Network,
  Settings,
  SquareTerminal,
  Workflow,
} from "lucide-react";
import { useActiveRun } from "../api/lists";
import type { ProjectId } from "../api/protocol";
import type { Place } from "../state/navigation";
import { t } from "../text/language";

export interface Destination {
  label: string;
  icon: LucideIcon;
  /** Pressed with Ctrl or Command. */
  key: string;
  place: Place;
}

export function useDestinations(project: ProjectId): Destination[] {
  const run = useActiveRun(project)?.id;
  return [
    { label: t("Ask"), icon: MessageSquare, key: "l", place: { screen: "ask" } },
    { label: t("Inbox"), icon: Inbox, key: "1", place: { screen: "inbox" } },
    { label: t("Plan"), icon: ListTodo, key: "2", place: { screen: "plan" } },
    { label: t("Runs"), icon: Workflow, key: "3", place: { screen: "runs", run } },
    { label: t("Background jobs"), icon: SquareTerminal, key: "4", place: { screen: "background-jobs" } },
    { label: t("Usage"), icon: ChartColumn, key: "5", place: { screen: "usage" } },
    { label: t("Task graph"), icon: Network, key: "6", place: { screen: "graph" } },
    { label: t("Settings"), icon: Settings, key: ",", place: { screen: "settings" } },
  ];
}
