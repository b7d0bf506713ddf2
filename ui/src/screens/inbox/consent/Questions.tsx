// The three questions that open a run: how much of the plan, in what order, and what to look into first.

import type { Answers, Item, PlanPriority, Questions } from "../../../api/protocol";
import { Checkbox, Choice } from "../../../components/Fields";
import { Section } from "../../../components/Screen";
import { TextLink } from "../../../components/TextLink";
import { ListWell } from "../../../components/Well";
import { go } from "../../../state/navigation";
import { estimate } from "../../../text/format";
import { plural, t } from "../../../text/language";

interface Props {
  item: Item;
  questions: Questions;
  answers: Answers;
  onChange: (answers: Answers) => void;
}

export function OpeningQuestions({ item, questions, answers, onChange }: Props) {
  const all = questions.waves.flatMap(({ tasks }, at) => tasks.map((task) => ({ ...task, wave: at + 1 })));
  const narrowed = questions.scopes.find(({ priority }) => priority === answers.priority);
  const kept = narrowed && new Set(narrowed.tasks);
  const tasks = all.filter(({ id }) => kept?.has(id) ?? true);
  const toSpike = new Set(questions.spikes);
  const spikes = tasks.filter(({ id }) => toSpike.has(id));

  const scopes: Record<string, [string, string]> = {
    all: [t("Everything"), plural(all.length, "{count} task", "{count} tasks")],
  };
  for (const { priority, tasks } of questions.scopes.toReversed()) {
    const name = priority === "high" ? t("Only what is required") : t("Required and recommended");
    scopes[priority] = [
      name,
      plural(
        tasks.length,
        "{count} task, counting those that they build on",
        "{count} tasks, counting those that they build on",
      ),
    ];
  }
  // The estimate is of every task.
  const minutes = narrowed ? null : questions.estimate;
  const about = minutes?.[answers.sequential ? "sequential_minutes" : "parallel_minutes"];
  const spike = (task: string, on: boolean) => {
    const others = answers.skipped_spikes.filter((other) => other !== task);
    onChange({ ...answers, skipped_spikes: on ? others : [...others, task] });
  };

  return (
    <>
      {questions.scopes.length > 0 && (
        <Section title={t("Is the scope right?")}>
          <Choice
            label={t("Scope")}
            choices={scopes}
            value={answers.priority ?? "all"}
            onChange={(key) =>
              onChange({ ...answers, priority: key === "all" ? null : (key as PlanPriority) })
            }
          />
        </Section>
      )}
      {all.length > 1 && (
        <Section
          title={t("Is the order right?")}
          aside={
            <TextLink onPress={() => go({ screen: "plan" }, item.project)}>
              {t("Change it in the plan")}
            </TextLink>
          }
        >
          <ListWell label={t("Order")} rows={tasks} rowKey={({ id }) => id}>
            {({ id, title, depends, wave }) => (
              <>
                <span className="muted" style={{ flex: "0 0 72px" }}>
                  {t("Stage {stage}", { stage: wave })}
                </span>
                <span className="muted">{id}</span>
                <span className="truncate">{title}</span>
                {depends.length > 0 && (
                  <span className="truncate muted small">
                    {t("after {depends}", { depends: depends.join(", ") })}
                  </span>
                )}
              </>
            )}
          </ListWell>
          <Checkbox
            isSelected={answers.sequential}
            onChange={(sequential) => onChange({ ...answers, sequential })}
          >
            {t("One task at a time")}
          </Checkbox>
          {about !== undefined && (
            <output className="muted">
              {t("About {time}, by the plan's estimates.", { time: estimate(about) })}
            </output>
          )}
        </Section>
      )}
      {spikes.length > 0 && (
        <Section title={t("Look into these first?")}>
          <p className="muted">
            {t("An agent studies the task without changing anything, and tells its builder.")}
          </p>
          {spikes.map(({ id, title }) => (
            <Checkbox
              key={id}
              isSelected={!answers.skipped_spikes.includes(id)}
              onChange={(on) => spike(id, on)}
            >
              {t("Task {task}: {title}", { task: id, title })}
            </Checkbox>
          ))}
        </Section>
      )}
    </>
  );
}
