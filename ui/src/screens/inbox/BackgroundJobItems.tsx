// A job's items in the Inbox: what happened to it, and its observer's request for consent.

import { useQuery } from "@tanstack/react-query";
import { FileText, Repeat } from "lucide-react";
import { read, useCall } from "../../api/cache";
import type { BackgroundJobId, BackgroundJobView, ObserverSheet } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Checkbox } from "../../components/Fields";
import { Lines } from "../../components/Lines";
import { Loaded } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Page, Section } from "../../components/Screen";
import { Status } from "../../components/Status";
import { Excerpt } from "../../components/Well";
import { backgroundJobLook } from "../../features/background-jobs/looks";
import { Observation } from "../../features/background-jobs/Observation";
import { Spans } from "../../features/background-jobs/Spans";
import { useSteering } from "../../features/background-jobs/steering";
import { go } from "../../state/navigation";
import { sentence } from "../../text/format";
import { t } from "../../text/language";
import { swallowEnter } from "./consent/ConsentSheet";
import { PromptText } from "./consent/Prompts";
import { useChoices } from "./consent/selection";
import { Enforcement, Recipients } from "./consent/Terms";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps } from "./ItemPane";

const LAST_LINES = 12;

export function BackgroundJobEvent({ id, ...props }: ItemProps & { id: BackgroundJobId; text: string }) {
  const query = useQuery(read("workload/read", { workload: id }));
  return (
    <Loaded query={query}>{(backgroundJob) => <Event backgroundJob={backgroundJob} {...props} />}</Loaded>
  );
}

function Event({
  item,
  text,
  backgroundJob,
  onDecided,
}: ItemProps & { backgroundJob: BackgroundJobView; text: string }) {
  const steering = useSteering(backgroundJob);
  const ack = useCall("item/ack");
  const place = { type: "end", unless: null } as const;
  const lines =
    useQuery(read("workload/log", { workload: backgroundJob.id, log: 0, place })).data?.lines ?? [];
  const dismiss = () => ack.mutate({ item: item.id }, { onSuccess: () => onDecided([item.id]) });
  const actions = (
    <>
      {steering.buttons}
      {item.open && (
        <Button isPending={ack.isPending} onPress={dismiss}>
          {item.kind === "question" ? t("Leave it running") : t("Mark as read")}
        </Button>
      )}
    </>
  );
  return (
    <ItemPane
      item={item}
      error={ack.error ?? steering.error}
      note={<Status {...backgroundJobLook(backgroundJob)} />}
      actions={actions}
    >
      <Page>
        <Headline title={item.title}>
          <p className="prose">{text}</p>
        </Headline>
        {backgroundJob.note?.summary !== item.line && <Observation backgroundJob={backgroundJob} />}
        {lines.length > 0 && (
          <Section title={t("Its last output")}>
            <Excerpt>
              {lines.slice(-LAST_LINES).map(({ at, spans }) => (
                <code key={at} className="prose">
                  <Spans spans={spans} />
                </code>
              ))}
            </Excerpt>
          </Section>
        )}
      </Page>
    </ItemPane>
  );
}

/** Like a run's sheet, it never takes focus and Enter grants nothing. */
export function ObserverConsent({ item, sheet, onDecided }: ItemProps & { sheet: ObserverSheet }) {
  const { choices, include, settle } = useChoices(item);
  const decision = useDecision(item.id, () => onDecided([item.id]), settle);
  const showJob = () => go({ screen: "background-jobs", id: item.workload ?? undefined }, item.project);
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("Don't share")}</Button>
      <span onKeyDownCapture={swallowEnter}>
        <Button variant="primary" {...decision.approve({ consent: choices }, showJob)}>
          {t("Share the logs")}
        </Button>
      </span>
    </>
  );
  return (
    <ItemPane
      item={item}
      error={decision.error}
      note={t("The job does not wait for this.")}
      actions={actions}
    >
      <Page>
        <Headline title={item.open ? item.line : item.title}>
          <p className="muted">
            {item.open
              ? t("For the job “{title}”. Nothing is sent until you agree.", { title: item.title })
              : sentence(item.line)}
          </p>
        </Headline>
        <Recipients recipients={[sheet.recipient]} />
        <Section title={t("What is sent")}>
          <Rows>
            <Row icon={FileText} title={t("Snapshots of")}>
              <Lines lines={[t("What the command prints"), ...(item.open ? [] : sheet.logs)]} />
              {item.open &&
                sheet.logs.map((path) => (
                  <Checkbox
                    key={path}
                    isSelected={!choices.excluded.includes(path)}
                    onChange={(on) => include("excluded", path, !on)}
                  >
                    {path}
                  </Checkbox>
                ))}
            </Row>
            <Row icon={Repeat} title={t("Again and again")}>
              <Lines lines={sheet.terms} />
            </Row>
          </Rows>
          <PromptText label={t("What it is told")} text={sheet.prompt} />
        </Section>
        <Enforcement sheet={sheet} />
      </Page>
    </ItemPane>
  );
}
