// One request, what was said about it, and where it stands.

import { useQuery } from "@tanstack/react-query";
import { Paperclip } from "lucide-react";
import { useEffect } from "react";
import { call, isShown, read, useCall } from "../../api/cache";
import type { Exchange, ItemDetail, RunSummary } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Details } from "../../components/Details";
import { deferred } from "../../components/deferred";
import { Message } from "../../components/Message";
import { RefusedInline } from "../../components/Refused";
import { Status } from "../../components/Status";
import { taskLook } from "../../components/states";
import { Transcript } from "../../components/Transcript";
import { go } from "../../state/navigation";
import { t } from "../../text/language";
import { fileName } from "../../text/paths";
import styles from "./Ask.module.css";

const Markdown = deferred(async () => (await import("../../components/Markdown")).default);

interface Props {
  run: RunSummary;
  exchange: Exchange;
}

export function ExchangeView({ run, exchange }: Props) {
  const { request, attachments, task, item, line } = exchange;
  const detail = useQuery({ ...read("item/read", { item: item ?? "" }), enabled: item !== null }).data;
  // An answer that is on screen here has been read.
  const unread = detail?.item.open && detail.item.type === "task.answered" ? detail.item.id : undefined;
  useEffect(() => {
    if (unread) call("item/ack", { item: unread }).catch(isShown);
  }, [unread]);
  return (
    <article className={styles.exchange}>
      <div className={styles.own}>
        <p className="prose">{request}</p>
        {attachments.map((path) => (
          <span key={path} className={`${styles.file} muted`}>
            <Paperclip /> {fileName(path)}
          </span>
        ))}
      </div>
      {task.messages.map(({ at, by_person, from, text }) =>
        by_person ? (
          <p key={`${at} ${text}`} className={`${styles.own} prose`}>
            {text}
          </p>
        ) : (
          <div key={`${at} ${text}`}>
            <span className="muted small">{task.builder?.worker ?? from}</span>
            <Markdown text={text} />
          </div>
        ),
      )}
      {line && <p className="muted small">{line}</p>}
      <Standing run={run} exchange={exchange} detail={detail} />
    </article>
  );
}

function Standing({ run, exchange: { task, response }, detail }: Props & { detail?: ItemDetail }) {
  const cancel = useCall("task/cancel");
  const look = taskLook(task);
  const open = (label: string, item = detail?.item.id) => (
    <Button
      variant={task.state === "done" ? "plain" : "primary"}
      onPress={() => go({ screen: "inbox", item })}
    >
      {label}
    </Button>
  );
  const body = detail?.body;
  if (task.failure) {
    return (
      <Callout tone="bad" title={t("It could not be done")} action={open(t("See what happened"))}>
        <Message text={task.failure.message} />
        <Message muted text={t("Say below what to do differently, and it tries again.")} />
      </Callout>
    );
  }
  if (body?.type === "proposal" && body.proposal.state.type !== "withdrawn") {
    return (
      <Callout
        tone={task.state === "proposed" ? "active" : look.tone}
        title={detail?.item.line}
        action={open(t("See the change"))}
      >
        <Message text={body.proposal.summary} />
      </Callout>
    );
  }
  if (body?.type === "referral" && detail?.item.open) {
    return <Callout tone="active" title={detail.item.line} action={open(t("Choose among them"))} />;
  }
  if (task.state === "done" || response === "question") return null;
  const job = task.jobs.at(-1);
  const stop = () => cancel.mutate({ run: run.id, task: task.id });
  return (
    <>
      <div className={styles.standing}>
        <Status {...look} />
        <span className="muted">{task.waiting ?? task.builder?.worker}</span>
        {task.actions.includes("cancel") && (
          <>
            {(run.consent || run.state === "waiting") && open(t("Open the Inbox"), run.consent ?? undefined)}
            <Button variant="quiet" isPending={cancel.isPending} onPress={stop}>
              {t("Stop")}
            </Button>
          </>
        )}
      </div>
      {cancel.error && <RefusedInline error={cancel.error} />}
      {job && !job.ended && (
        <Details label={t("What it is doing")}>
          <div className={styles.transcript}>
            <Transcript job={job.id} label={t("What it is doing")} />
          </div>
        </Details>
      )}
    </>
  );
}
