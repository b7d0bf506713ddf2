// The two things that a trial asks: what to do about a command that cannot start, and whether to use an agent's.

import { SquareTerminal } from "lucide-react";
import { isShown, lastError, useCall } from "../../api/cache";
import type { SuggestedCommands, Trial } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Message } from "../../components/Message";
import { Row, Rows } from "../../components/Rows";
import { Page, Section } from "../../components/Screen";
import { TrialResults } from "../../features/commands/TrialResults";
import { go, unlessMoved } from "../../state/navigation";
import { sentence } from "../../text/format";
import { t } from "../../text/language";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps } from "./ItemPane";
import styles from "./TrialItems.module.css";

export function FailedTrial({ item, trial, onDecided }: ItemProps & { trial: Trial }) {
  const done = () => onDecided([item.id]);
  const decision = useDecision(item.id, done);
  const skip = useCall("trial/skip");
  const suggest = useCall("trial/suggest");
  const goOn = () => skip.mutateAsync({ item: item.id }).then(unlessMoved(done), isShown);
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("Cancel the run")}</Button>
      <Button isPending={skip.isPending} onPress={goOn}>
        {t("Go on anyway")}
      </Button>
      <Button variant="primary" {...decision.approve({}, done)}>
        {t("Try again")}
      </Button>
    </>
  );
  return (
    <ItemPane item={item} error={lastError(skip, suggest, decision)} actions={actions}>
      <Page>
        <Headline title={item.title}>
          <p className="muted">
            {item.open
              ? t("The project's commands were tried on its branch as it is. The run waits for you.")
              : sentence(item.line)}
          </p>
        </Headline>
        <Section title={t("What happened")}>
          <TrialResults trial={trial} />
        </Section>
        {item.open && (
          <Section title={t("If a command is wrong")}>
            <div className={styles.ways}>
              <Button onPress={() => go({ screen: "settings", part: "project" }, item.project)}>
                {t("Change the commands in Settings")}
              </Button>
              <Button isPending={suggest.isPending} onPress={() => suggest.mutate({ item: item.id })}>
                {t("Have an agent find commands")}
              </Button>
            </div>
            <p className="muted" role="status">
              {suggest.isSuccess && t("An agent was asked. Its answer comes to the Inbox.")}
            </p>
          </Section>
        )}
      </Page>
    </ItemPane>
  );
}

export function ProposedCommands({ item, commands, onDecided }: ItemProps & { commands: SuggestedCommands }) {
  const { agent, setup, check, reason, trial } = commands;
  const done = () => onDecided([item.id]);
  const decision = useDecision(item.id, done);
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("No")}</Button>
      <Button variant="primary" {...decision.approve({}, done)}>
        {t("Use these|commands")}
      </Button>
    </>
  );
  return (
    <ItemPane
      item={item}
      error={decision.error}
      note={t("Using them saves them in the project's settings.")}
      actions={actions}
    >
      <Page>
        <Headline title={item.title}>
          {!item.open && <p className="muted">{sentence(item.line)}</p>}
          <Message text={t("{agent} says: {reason}", { agent, reason })} />
        </Headline>
        <Section title={t("What would run for every change")}>
          <Rows>
            {setup && (
              <Row icon={SquareTerminal} title={t("Set-up")}>
                <code className="prose">{setup}</code>
              </Row>
            )}
            <Row icon={SquareTerminal} title={t("Check")}>
              <code className="prose">{check}</code>
            </Row>
          </Rows>
        </Section>
        <Section title={t("How they did when Nodgate tried them")}>
          <TrialResults trial={trial} />
        </Section>
      </Page>
    </ItemPane>
  );
}
