// The screens that the sidebar and the command palette lead to.

import {
  ChartColumn,
  CircleQuestionMark,
  Inbox,
  ListTodo,
  type LucideIcon,
  MessageSquare,
  Settings,
  SquareTerminal,
} from "lucide-react";
import type { Place } from "../state/navigation";
import { t } from "../text/language";

export interface Destination {
  label: string;
  icon: LucideIcon;
  /** Pressed with Ctrl or Command. */
  key: string;
  place: Place;
}

export function destinations(): Destination[] {
  return [
    { label: t("Ask"), icon: MessageSquare, key: "l", place: { screen: "ask" } },
    { label: t("Inbox"), icon: Inbox, key: "1", place: { screen: "inbox" } },
    { label: t("Plan"), icon: ListTodo, key: "2", place: { screen: "plan" } },
    { label: t("Background jobs"), icon: SquareTerminal, key: "3", place: { screen: "background-jobs" } },
    { label: t("Usage"), icon: ChartColumn, key: "4", place: { screen: "usage" } },
    { label: t("Settings"), icon: Settings, key: ",", place: { screen: "settings" } },
    { label: t("Help"), icon: CircleQuestionMark, key: "5", place: { screen: "help" } },
  ];
}
