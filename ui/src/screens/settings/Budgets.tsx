// The amounts at which work pauses and asks, for all projects.

import { useQuery } from "@tanstack/react-query";
import { Form } from "react-aria-components";
import { read, useCall } from "../../api/cache";
import type { Budget } from "../../api/protocol";
import { AmountField } from "../../components/AmountField";
import { Button } from "../../components/Button";
import { DiscardButton } from "../../components/DiscardButton";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { useDraft } from "../../state/drafts";
import { t, worded } from "../../text/language";
import styles from "./Budgets.module.css";

const LABELS = worded(
  (): Record<keyof Budget, string> => ({
    run_dollars: t("Cost of a run, in US dollars"),
    run_tokens: t("Tokens in a run"),
    day_dollars: t("Cost of a day, in US dollars"),
    day_tokens: t("Tokens in a day"),
    calls_per_provider: t("Calls to one provider at once"),
  }),
);

export function Budgets() {
  const saved = useQuery(read("budget/read", {})).data;
  // A mistake in the settings file is shown with the agents, above.
  return saved && <BudgetForm saved={saved} />;
}

function BudgetForm({ saved }: { saved: Budget }) {
  const draft = useDraft("budgets", saved);
  const save = useCall("budget/save", draft.clear);
  const submit = (event: { preventDefault: () => void }) => {
    event.preventDefault();
    save.mutate({ budget: draft.value });
  };
  return (
    <Section title={t("Budgets")}>
      <p className="muted">
        {t(
          "For all projects. Work pauses and asks before it passes one. A limit on cost counts only calls whose cost is known, so give your agents prices or limit tokens too.",
        )}
      </p>
      <Form className={styles.fields} onSubmit={submit}>
        {(Object.keys(LABELS()) as (keyof Budget)[]).map((name) => (
          <AmountField
            key={name}
            label={LABELS()[name]}
            dollars={name.endsWith("dollars")}
            placeholder={t("No limit")}
            {...draft.field(name)}
          />
        ))}
        <div className={styles.actions}>
          <Button type="submit" isPending={save.isPending}>
            {t("Save budgets")}
          </Button>
          <DiscardButton draft={draft} />
          <span className="muted small" role="status">
            {draft.edited ? t("Not saved yet.") : save.isSuccess && t("Budgets saved.")}
          </span>
        </div>
      </Form>
      {save.error && <RefusedInline error={save.error} />}
    </Section>
  );
}
