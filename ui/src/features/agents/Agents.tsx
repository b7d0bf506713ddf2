// Which agents and tools are ready, and the buttons that mend those that are not.

import { useQuery } from "@tanstack/react-query";
import { Bot, Cloud, Laptop, Plus, RefreshCw } from "lucide-react";
import { useState } from "react";
import { MenuTrigger } from "react-aria-components";
import { read, refreshTopics } from "../../api/cache";
import type { Project, WorkerTemplate } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { FieldStack } from "../../components/Fields";
import { MenuItem, PopupMenu } from "../../components/Overlay";
import { Loading } from "../../components/Placeholder";
import { RefusedInline } from "../../components/Refused";
import { Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { t } from "../../text/language";
import { AgentForm } from "./AgentForm";
import { AgentRow } from "./AgentRow";
import styles from "./Agents.module.css";
import { MissingTools } from "./MissingTools";
import { PastedKey, SELDOM, useLacksAgent, useWorkers } from "./PastedKey";

export function Agents({ project }: { project: Project | null }) {
  const tools = useQuery({ ...read("prerequisite/list", { project: project?.id ?? null }), ...SELDOM });
  const workers = useWorkers();
  const lacksAgent = useLacksAgent();
  const templates = useQuery(read("worker/templates", {})).data ?? [];
  const [adding, setAdding] = useState<WorkerTemplate>();
  // The first look brings the PATH up to date for the second.
  const look = () => void tools.refetch().then(() => refreshTopics(["workers"]));

  const actions = (
    <div className={styles.buttons}>
      <Button
        variant="quiet"
        icon={RefreshCw}
        isPending={tools.isFetching || workers.isFetching}
        onPress={look}
      >
        {t("Look again")}
      </Button>
      <MenuTrigger>
        <Button icon={Plus} isDisabled={templates.length === 0}>
          {t("Add an agent")}
        </Button>
        <PopupMenu>
          {templates.map((template) => (
            <MenuItem
              key={template.label}
              icon={iconOf(template)}
              label={template.label}
              onAction={() => setAdding(template)}
            />
          ))}
        </PopupMenu>
      </MenuTrigger>
    </div>
  );
  return (
    <Section title={t("Agents")} aside={actions}>
      {project?.sample && (
        <p className="muted">
          {t("The sample has scripted practice agents, which cost nothing. These are for your own projects.")}
        </p>
      )}
      <MissingTools tools={tools.data ?? []} />
      {lacksAgent && (
        <Callout tone="plain" title={t("No agent is ready yet")}>
          <FieldStack>
            <p>
              {t("Your own projects need one. Paste a key, which needs no install, or install one below.")}
            </p>
            <PastedKey />
          </FieldStack>
        </Callout>
      )}
      {workers.isPending && <Loading label={t("Looking for agents…")} />}
      {workers.isError && <RefusedInline error={workers.error} onRetry={look} />}
      {workers.isSuccess && (
        <Rows>
          {workers.data.map((status, index) => (
            <AgentRow key={status.worker.id} status={status} isFirst={index === 0} />
          ))}
        </Rows>
      )}
      {adding && <AgentForm {...adding} isNew onClose={() => setAdding(undefined)} />}
    </Section>
  );
}

function iconOf({ settings }: WorkerTemplate) {
  if (settings.kind !== "api") return Bot;
  return settings.provider === "local" ? Laptop : Cloud;
}
