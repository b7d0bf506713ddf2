// What a pull request's checks and the person's colleagues ask for.

import type { PullFeedback } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Page, Section } from "../../components/Screen";
import { Excerpt } from "../../components/Well";
import { sentence } from "../../text/format";
import { t } from "../../text/language";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps } from "./ItemPane";

export function PullFeedbackItem({ item, feedback, onDecided }: ItemProps & { feedback: PullFeedback }) {
  const decided = () => onDecided([item.id]);
  const decision = useDecision(item.id, decided);
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("Leave it")}</Button>
      <Button variant="primary" {...decision.approve({}, decided)}>
        {t("Have it fixed")}
      </Button>
    </>
  );
  const note = t("The agent gets all of this. Nothing is sent back until you approve its fix.");
  return (
    <ItemPane item={item} error={decision.error} note={note} actions={actions}>
      <Page>
        <Headline title={item.title}>
          <p className="muted">{sentence(item.line)}</p>
        </Headline>
        {feedback.failures.map(({ id, name, log }) => (
          <Section key={id} title={t("{name} failed on the site", { name })}>
            <Excerpt>
              <code className="prose">{log.trim() || t("Nothing was printed.")}</code>
            </Excerpt>
          </Section>
        ))}
        {feedback.comments.map(({ id, author, place, text }) => (
          <Section key={id} title={author} aside={<span className="muted">{place}</span>}>
            <p className="prose">{text}</p>
          </Section>
        ))}
      </Page>
    </ItemPane>
  );
}
