// What agents are told about each task, word for word. An unticked task sends nothing, and is not run.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type MouseEvent, useMemo, useState } from "react";
import { read } from "../../../api/cache";
import type { ConsentChoices, ItemId, SheetTask, TaskId } from "../../../api/protocol";
import { Details } from "../../../components/Details";
import { Tick } from "../../../components/Fields";
import { RefusedInline } from "../../../components/Refused";
import { Section } from "../../../components/Screen";
import { VirtualList } from "../../../components/VirtualList";
import { Well } from "../../../components/Well";
import { list, size } from "../../../text/format";
import { plural, t } from "../../../text/language";
import styles from "./Prompts.module.css";

interface Props {
  item: ItemId;
  tasks: SheetTask[];
  choices: ConsentChoices;
  onLeaveOut: (tasks: TaskId[]) => void;
}

const bytesOf = (text: string) => new TextEncoder().encode(text).length;

export function Prompts({ item, tasks, choices, onLeaveOut }: Props) {
  const [current, setCurrent] = useState(tasks[0]?.id);
  const unticked = choices.answers.left_out;
  const leftOut = useQuery({
    ...read("consent/left_out", { item, unticked }),
    placeholderData: keepPreviousData,
  }).data;
  const out = useMemo(() => new Map(leftOut), [leftOut]);
  const choosable = tasks.length > 1 && tasks.some(({ optional }) => optional);
  // Ticking a task ticks what it builds on.
  const toggle = ({ id, optional }: SheetTask) => {
    const causes = out.get(id) ?? (unticked.includes(id) && [id]);
    if (causes) onLeaveOut(unticked.filter((task) => !causes.includes(task)));
    else if (choosable && optional) onLeaveOut([...unticked, id]);
  };
  const show = (event: MouseEvent, id: TaskId) => {
    event.stopPropagation();
    setCurrent(id);
  };
  const total = plural(tasks.length - out.size, "For {count} task", "For {count} tasks");
  return (
    <Section title={t("What they are told")} aside={<output className="muted">{total}</output>}>
      <Well>
        <VirtualList
          label={t("Tasks")}
          rows={tasks}
          rowKey={({ id }) => id}
          rowHeight={28}
          current={current}
          onMove={({ id }) => setCurrent(id)}
          onOpen={toggle}
          rowAttributes={({ id }) => ({ "aria-checked": choosable ? !out.has(id) : undefined })}
        >
          {({ id, title, optional }) => (
            <>
              {choosable && optional && <Tick state={!out.has(id)} />}
              {/* biome-ignore lint/a11y: the list itself takes the arrow keys that do the same */}
              <span className={styles.task} onClick={(event) => show(event, id)}>
                <span className="muted">{id}</span>
                <span className="truncate">{title}</span>
              </span>
            </>
          )}
        </VirtualList>
      </Well>
      {current !== undefined &&
        (out.has(current) ? (
          <p className="muted">
            {t(
              "Task {task} is left out of this run. The plan's own file is shared unless you untick it above.",
              {
                task: current,
              },
            )}
          </p>
        ) : (
          <OfTask item={item} task={current} choices={choices} />
        ))}
    </Section>
  );
}

function OfTask({ item, task, choices }: { item: ItemId; task: TaskId; choices: ConsentChoices }) {
  const query = { ...read("consent/prompts", { item, task, choices }), placeholderData: keepPreviousData };
  const { data: prompts, error, refetch } = useQuery(query);
  if (error) return <RefusedInline error={error} onRetry={refetch} />;
  const bytes = prompts?.reduce((total, { text }) => total + bytesOf(text), 0);
  const label = prompts
    ? plural(prompts.length, "Task {task}: {count} prompt, {size}", "Task {task}: {count} prompts, {size}", {
        task,
        size: size(bytes ?? 0),
      })
    : "…";
  return (
    <Details label={label}>
      <div className={styles.branches}>
        {prompts?.map(({ purpose, recipients, text }) => (
          <PromptText key={purpose} label={`${purpose} · ${list(recipients)}`} text={text} />
        ))}
        <p className="muted">
          {t("A later round adds what came back: failed checks, reviews, what was agreed and messages.")}
        </p>
      </div>
    </Details>
  );
}

export function PromptText({ label, text }: { label: string; text: string }) {
  return (
    <Details label={`${label} · ${size(bytesOf(text))}`}>
      <code className={`${styles.text} prose`}>{text}</code>
    </Details>
  );
}
