// What a contract run puts to the person.

import type { DraftTask, Finding, Referral } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Checkbox, FieldStack } from "../../components/Fields";
import { FindingLine } from "../../components/FindingLine";
import { Page, Section } from "../../components/Screen";
import { KeepOrDiscard, Tracked } from "../../features/contract/DraftedTasks";
import { useTicks } from "../../features/contract/ticks";
import { sentence } from "../../text/format";
import { plural, t } from "../../text/language";
import { ContractItem } from "./ContractItem";
import { Headline, ItemPane, type ItemProps } from "./ItemPane";

export function ReferralItem({ referral, ...props }: ItemProps & { referral: Referral }) {
  switch (referral.type) {
    case "contract":
      return <ContractItem {...props} blueprint={referral.blueprint} challenge={referral.challenge} />;
    case "findings":
      return <Findings {...props} findings={referral.findings} fixes={referral.fixes} />;
    case "draft":
      return <DraftedTasks {...props} tasks={referral.tasks} />;
  }
}

function Findings({
  item,
  findings,
  fixes,
  onDecided,
}: ItemProps & { findings: Finding[]; fixes: Finding[] }) {
  const ticks = useTicks(item, findings.length, () => onDecided([item.id]));
  const line = (finding: Finding) => (
    <FindingLine key={`${finding.location} ${finding.issue}`} finding={finding}>
      <span className="muted">{finding.location}</span>
    </FindingLine>
  );
  const actions = item.open && (
    <>
      <Button {...ticks.none}>{t("Leave them all")}</Button>
      <Button variant="primary" {...ticks.some}>
        {plural(ticks.ticked, "Fix {count} finding", "Fix {count} findings")}
      </Button>
    </>
  );
  return (
    <ItemPane
      item={item}
      error={ticks.error}
      note={t("You still decide on the change itself.")}
      actions={actions}
    >
      <Page>
        <Headline title={item.title}>
          <p className="muted">
            {item.open
              ? t("These bear on security or behaviour, or the reviewers are not sure.")
              : sentence(item.line)}
          </p>
        </Headline>
        <Section title={t("Yours to decide")}>
          <FieldStack>
            {findings.map((finding, at) =>
              item.open ? (
                <Checkbox key={`${finding.location} ${finding.issue}`} {...ticks.box(at)}>
                  {line(finding)}
                </Checkbox>
              ) : (
                line(finding)
              ),
            )}
          </FieldStack>
        </Section>
        {fixes.length > 0 && (
          <Section title={t("Small and certain, so fixed in any case")}>{fixes.map(line)}</Section>
        )}
      </Page>
    </ItemPane>
  );
}

function DraftedTasks({ item, tasks, onDecided }: ItemProps & { tasks: DraftTask[] }) {
  const ticks = useTicks(item, tasks.length, () => onDecided([item.id]));
  const actions = item.open && <KeepOrDiscard ticks={ticks} primary />;
  return (
    <ItemPane
      item={item}
      error={ticks.error}
      note={t("Nothing starts until you run the plan.")}
      actions={actions}
    >
      <Page>
        <Headline title={item.title}>
          <p className="muted">
            {item.open
              ? t("This is too much for one change, so the planner drafted tasks.")
              : sentence(item.line)}
          </p>
        </Headline>
        <Section
          title={
            item.open && ticks.plan
              ? t("For the end of {plan}", { plan: ticks.plan })
              : t("For the end of the plan")
          }
        >
          <Tracked tasks={tasks} ticks={item.open ? ticks : undefined} />
        </Section>
      </Page>
    </ItemPane>
  );
}
