// The question of a run that would pass a budget.

import type { Failure } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Page } from "../../components/Screen";
import { go } from "../../state/navigation";
import { sentence } from "../../text/format";
import { t } from "../../text/language";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps } from "./ItemPane";

export function OverBudget({ item, failure, onDecided }: ItemProps & { failure: Failure }) {
  const done = () => onDecided([item.id]);
  const decision = useDecision(item.id, done);
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("No, end the run")}</Button>
      <Button onPress={() => go({ screen: "settings", part: "agents" })}>{t("Change budgets")}</Button>
      <Button variant="primary" {...decision.approve({}, done)}>
        {t("Yes, go on")}
      </Button>
    </>
  );
  return (
    <ItemPane item={item} error={decision.error} actions={actions}>
      <Page>
        <Headline title={item.title}>{!item.open && <p className="muted">{sentence(item.line)}</p>}</Headline>
        <Callout
          tone="warn"
          title={failure.message}
          action={<Button onPress={() => go({ screen: "usage" })}>{t("Show usage")}</Button>}
        >
          <p className="prose muted">{failure.hint}</p>
        </Callout>
      </Page>
    </ItemPane>
  );
}
