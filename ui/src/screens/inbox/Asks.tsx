// Two things that a run asks of the person: a builder's question, and whether to mend what broke after landing.

import { useCall } from "../../api/cache";
import type { Fix } from "../../api/protocol";
import { Button } from "../../components/Button";
import { NoteField } from "../../components/Fields";
import { Page, Section } from "../../components/Screen";
import { Excerpt } from "../../components/Well";
import { go } from "../../state/navigation";
import { sentence } from "../../text/format";
import { t, worded } from "../../text/language";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps, Unsent } from "./ItemPane";
import { answerDraftKey, clearRequest, setNote, useReview } from "./review";

const builders = () => ({
  heading: t("Its builder asks"),
  no: t("Block the task"),
  yes: t("Let it decide"),
  send: t("Send the answer"),
});
const WORDINGS = worded(
  (): Record<string, ReturnType<typeof builders>> => ({
    "task.decision": {
      ...builders(),
      heading: t("The plan asks"),
      no: t("Stop here"),
      yes: t("Yes, go on"),
    },
    "task.inconclusive": {
      ...builders(),
      heading: t("It could not be verified"),
      yes: t("Accept unverified"),
      send: t("Send it back"),
    },
  }),
);

export function Question({ item, text, onDecided }: ItemProps & { text: string }) {
  const done = () => onDecided([item.id]);
  const draft = answerDraftKey(item);
  const decision = useDecision(item.id, done);
  const typed = useReview(draft, ({ note }) => note);
  const answer = useCall("item/answer", () => clearRequest(draft));
  const words = WORDINGS()[item.type] ?? builders();
  const send = () => answer.mutate({ item: item.id, text: typed }, { onSuccess: done });
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{words.no}</Button>
      <Button {...decision.approve({}, done)}>{words.yes}</Button>
      <Button variant="primary" isDisabled={!typed.trim()} isPending={answer.isPending} onPress={send}>
        {words.send}
      </Button>
    </>
  );
  const field = (
    <NoteField label={t("Your answer")} value={typed} onChange={(note) => setNote(draft, note)} />
  );
  return (
    <ItemPane item={item} error={answer.error ?? decision.error} notice={field} actions={actions}>
      <Page>
        <Headline title={item.title}>
          <p className="muted">
            {item.open ? t("This task waits for your answer. Others go on.") : sentence(item.line)}
          </p>
        </Headline>
        <Section title={words.heading}>
          <p className="prose">{text}</p>
        </Section>
        {!item.open && <Unsent text={typed} />}
      </Page>
    </ItemPane>
  );
}

export function ProposedFix({ item, fix, onDecided }: ItemProps & { fix: Fix }) {
  const decision = useDecision(item.id, () => onDecided([item.id]));
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("Leave it")}</Button>
      <Button variant="primary" {...decision.approve({}, () => go({ screen: "runs" }, item.project))}>
        {t("Add the task and run it")}
      </Button>
    </>
  );
  return (
    <ItemPane item={item} error={decision.error} note={t("What has landed stays.")} actions={actions}>
      <Page>
        <Headline title={fix.title}>
          <p className="muted">
            {item.open ? t("It would be task {task}.", { task: fix.task }) : sentence(item.line)}
          </p>
        </Headline>
        <Section title={t("What fails with everything in")}>
          <code className="prose">{fix.command}</code>
          {fix.output.trim() && (
            <Excerpt>
              <code className="prose">{fix.output}</code>
            </Excerpt>
          )}
        </Section>
      </Page>
    </ItemPane>
  );
}
