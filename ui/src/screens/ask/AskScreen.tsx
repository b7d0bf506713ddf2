// The one box in which the person says what they want, under the conversation so far.

import { useQuery } from "@tanstack/react-query";
import { ChevronDown, History, MessageSquare, MessageSquarePlus } from "lucide-react";
import { MenuTrigger } from "react-aria-components";
import { read } from "../../api/cache";
import type { Conversation, Project, RunId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { MenuItem, PopupMenu } from "../../components/Overlay";
import { Placeholder } from "../../components/Placeholder";
import { Loaded } from "../../components/Refused";
import { Screen } from "../../components/Screen";
import { go } from "../../state/navigation";
import { when } from "../../text/format";
import { t } from "../../text/language";
import styles from "./Ask.module.css";
import { Composer } from "./Composer";
import { ExchangeView } from "./ExchangeView";
import { OtherWaysButton } from "./OtherWays";

/** With a `conversation` of null, a new one. Without any, the latest. */
export function AskScreen({ project, conversation }: { project: Project; conversation?: RunId | null }) {
  const earlier = useQuery(read("ask/list", { project: project.id })).data ?? [];
  const run = conversation === undefined ? earlier[0]?.id : conversation;
  const current = useQuery({ ...read("ask/read", { run: run ?? "" }), enabled: !!run });
  const actions = (
    <>
      <OtherWaysButton project={project} />
      {earlier.length > 0 && (
        <MenuTrigger>
          <Button icon={History}>
            {t("Conversations")} <ChevronDown />
          </Button>
          <PopupMenu>
            {earlier.map(({ id, plan: title, started_at }) => (
              <MenuItem
                key={id}
                icon={MessageSquare}
                label={title}
                aside={when(started_at)}
                onAction={() => go({ screen: "ask", conversation: id })}
              />
            ))}
          </PopupMenu>
        </MenuTrigger>
      )}
      {run && (
        <Button icon={MessageSquarePlus} onPress={() => go({ screen: "ask", conversation: null })}>
          {t("New conversation")}
        </Button>
      )}
    </>
  );
  return (
    <Screen title={t("Ask")} actions={actions}>
      {run ? (
        <Loaded query={current}>{(conversation) => <Thread conversation={conversation} />}</Loaded>
      ) : (
        <Placeholder icon={MessageSquare} title={t("What do you want?")}>
          {t(
            "Ask about the project, or say what should change. An agent answers, makes a small change for you to approve, or drafts tasks for your plan.",
          )}
        </Placeholder>
      )}
      <Composer project={project} conversation={run ? current.data : undefined} />
    </Screen>
  );
}

function Thread({ conversation: { run, exchanges } }: { conversation: Conversation }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
    <div className={styles.thread} role="log" aria-label={t("Conversation")} tabIndex={0}>
      <div className={styles.column}>
        {exchanges.map((exchange) => (
          <ExchangeView key={exchange.task.id} run={run} exchange={exchange} />
        ))}
      </div>
    </div>
  );
}
