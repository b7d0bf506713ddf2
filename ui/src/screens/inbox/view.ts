// Which of the Inbox's items the person is looking at, and how they are grouped.

import { EVERYTHING } from "../../api/lists";
import type { Grouping, InboxFilter, ProjectId } from "../../api/protocol";
import { type KeyOf, t, worded } from "../../text/language";

export const SHOWN = worded(
  () =>
    ({
      all: { label: t("Everything"), filter: {} },
      open: { label: t("Unread and undecided"), filter: { open_only: true } },
      proposal: { label: t("Changes"), filter: { kind: "proposal" } },
      consent: { label: t("Consent"), filter: { kind: "consent" } },
      question: { label: t("Problems and questions"), filter: { kind: "question" } },
      notice: { label: t("Updates"), filter: { kind: "notice" } },
      snoozed: { label: t("Snoozed"), filter: { snoozed: true } },
    }) satisfies Record<string, { label: string; filter: Partial<InboxFilter> }>,
);

export interface View {
  shown: KeyOf<typeof SHOWN>;
  project: ProjectId | null;
  text: string;
  group: Grouping | null;
}

export const WHOLE: View = { shown: "all", project: null, text: "", group: null };

export function filterOf({ shown, project, text }: View): InboxFilter {
  return { ...EVERYTHING, ...SHOWN()[shown].filter, project, text: text || null };
}

export const isNarrowed = ({ shown, project, text }: View) =>
  shown !== "all" || project !== null || text !== "";
