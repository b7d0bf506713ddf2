// What a team adds to a task: the terms that it is held to, and what was said about it.

import type { Message, ReviewProfile, Sprint, SprintRisk } from "../../api/protocol";
import { Details } from "../../components/Details";
import { Lines } from "../../components/Lines";
import { plural, t, worded } from "../../text/language";

const PROFILES = worded(
  (): Record<ReviewProfile, string> => ({
    static: t("The reviewer reads the code."),
    runtime: t("The reviewer looks closely at how it behaves when run."),
    browser: t("The reviewer looks closely at how it behaves in a browser."),
    ui_rubric: t("The reviewer looks closely at its design."),
  }),
);

const RISKS = worded(
  (): Record<SprintRisk, string> => ({
    needs_spike: t("It needs looking into first."),
    security_sensitive: t("It touches security."),
    state_migration: t("It moves stored data."),
    ux_regression: t("It could change what people see."),
    advisor_required: t("It needs advice first."),
  }),
);

const EFFORTS = worded(() => ({ medium: t("medium"), high: t("high"), xhigh: t("very high") }));

export function SprintContract({ sprint }: { sprint: Sprint }) {
  const lines = [
    PROFILES()[sprint.profile],
    ...sprint.risks.map((risk) => RISKS()[risk]),
    sprint.tests_first && t("A failing test comes before the code."),
    plural(sprint.fixes, "It may be sent back {count} time.", "It may be sent back {count} times."),
    t("The builder's effort is {effort}.", { effort: EFFORTS()[sprint.effort] }),
    sprint.effort_after_failure !== sprint.effort &&
      t("After a failure it is {effort_after_failure}.", {
        effort_after_failure: EFFORTS()[sprint.effort_after_failure],
      }),
  ];
  return (
    <Details label={t("How it is worked on")}>
      <Lines lines={lines.filter((line) => line !== false)} />
    </Details>
  );
}

/** The newest that are shown at once. The saved report has every one. */
const MOST = 100;

export function Messages({ messages }: { messages: Message[] }) {
  return (
    messages.length > 0 && (
      <Details label={plural(messages.length, "{count} message", "{count} messages")}>
        {messages.length > MOST && (
          <p className="muted">{t("These are the latest {most}.", { most: MOST })}</p>
        )}
        {messages.slice(-MOST).map(({ at, from, to, text }) => (
          <p key={`${at} ${from} ${text}`} className="prose">
            <span className="muted">{t("{from} to {to}:", { from, to })}</span> {text}
          </p>
        ))}
      </Details>
    )
  );
}
