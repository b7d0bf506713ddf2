// The two items that are only words: a problem to decide on, and a notice.

import { isShown, useCall } from "../../api/cache";
import type { Failure } from "../../api/protocol";
import { Button } from "../../components/Button";
import { FailureNote } from "../../components/FailureNote";
import { NoteField } from "../../components/Fields";
import { Message } from "../../components/Message";
import { Page, Section } from "../../components/Screen";
import { Transcript } from "../../components/Transcript";
import { Well } from "../../components/Well";
import { SampleSite } from "../../features/sample/SampleSite";
import { Shipping } from "../../features/ship/Shipping";
import { useConversation } from "../../features/tasks/Conversation";
import { ACTIVITIES, activityOf } from "../../features/tasks/jobs";
import { useNote } from "../../features/tasks/note";
import { useSteering } from "../../features/tasks/steering";
import { go } from "../../state/navigation";
import { sentence } from "../../text/format";
import { t } from "../../text/language";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps, useOrigin } from "./ItemPane";
import { OverBudget } from "./OverBudget";

export function Problem(props: ItemProps & { failure: Failure }) {
  return props.item.type === "budget.reached" ? <OverBudget {...props} /> : <Failed {...props} />;
}

function Failed({ item, failure, onDecided }: ItemProps & { failure: Failure }) {
  const done = () => onDecided([item.id]);
  const decision = useDecision(item.id, done);
  const { run, task } = useOrigin(item);
  const steering = useSteering(run, task, done);
  const job = item.open ? task?.jobs.at(-1) : undefined;
  const account = useConversation(item.run, item.task)?.account;
  const note = useNote(item.run ?? "", item.task ?? "");
  const takesNote = item.open && task?.state === "blocked" && task.actions.includes("note");
  const approval = decision.approve({}, done);
  const retry = {
    ...approval,
    isPending: approval.isPending || note.sending.isPending,
    onPress: () =>
      takesNote && !note.isEmpty
        ? note.sending.mutateAsync(false).then(approval.onPress, isShown)
        : approval.onPress(),
  };
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("Give up")}</Button>
      {failure.category === "account" && (
        <Button onPress={() => go({ screen: "settings", part: "agents" })}>{t("Set up agents")}</Button>
      )}
      {steering.otherWays}
      <Button variant={steering.branchAtFault ? "plain" : "primary"} {...retry}>
        {t("Try again")}
      </Button>
    </>
  );
  return (
    <ItemPane
      item={item}
      error={steering.error ?? note.sending.error ?? decision.error}
      notice={
        takesNote && (
          <NoteField
            label={t("Your note")}
            placeholder={t("Anything the builder should know when it tries again")}
            {...note.draft.field("text")}
          />
        )
      }
      note={t("Nothing from this attempt has landed.")}
      actions={actions}
      hasTallFoot
    >
      <Page>
        <Headline title={item.title}>{!item.open && <p className="muted">{sentence(item.line)}</p>}</Headline>
        <FailureNote failure={failure} onMended={item.open ? retry.onPress : undefined} />
        {item.open && account && (
          <Section title={t("What the agent says")}>
            <Message text={account} />
          </Section>
        )}
        {job && (
          <Section title={t("Its last step: {activity}", { activity: ACTIVITIES()[activityOf(job.kind)] })}>
            <Well>
              <Transcript job={job.id} label={t("Transcript")} />
            </Well>
          </Section>
        )}
      </Page>
    </ItemPane>
  );
}

export function Notice({ item, text, onDecided }: ItemProps & { text: string }) {
  const ack = useCall("item/ack");
  const landed = (useOrigin(item).run?.done ?? 0) > 0;
  const dismiss = () => ack.mutate({ item: item.id }, { onSuccess: () => onDecided([item.id]) });
  const actions = item.open && (
    <>
      {item.type === "disk.full" && (
        <Button onPress={() => go({ screen: "settings" })}>{t("Show disk use")}</Button>
      )}
      <Button isPending={ack.isPending} onPress={dismiss}>
        {t("Mark as read")}
      </Button>
    </>
  );
  const report = () => go({ screen: "runs", run: item.run ?? undefined, report: true }, item.project);
  return (
    <ItemPane item={item} error={ack.error} actions={actions}>
      <Page>
        <Headline title={item.title}>
          <p className="prose">{text}</p>
          {item.type === "run.ended" && (
            <p>
              <Button onPress={report}>{t("Show the report")}</Button>
            </p>
          )}
        </Headline>
        {item.type === "run.ended" && landed && <SampleSite project={item.project} />}
        {item.type === "run.ended" && item.run && <Shipping project={item.project} run={item.run} />}
      </Page>
    </ItemPane>
  );
}
