// The report that a person sends with a bug.

import { useMutation } from "@tanstack/react-query";
import { call } from "../../api/cache";
import { saveAs } from "../../api/shell";
import { Button } from "../../components/Button";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { t } from "../../text/language";

const saveReport = () =>
  saveAs("nodgate-diagnostics.txt", (to) => call("diagnostics/report", { to }).then(() => to));

export function Diagnostics() {
  const save = useMutation({ mutationFn: saveReport });
  const button = (
    <Button isPending={save.isPending} onPress={() => save.mutate()}>
      {t("Save a diagnostic report")}
    </Button>
  );
  return (
    <Section title={t("Reporting a bug")} aside={button}>
      <p className="muted">
        {t(
          "The report holds versions, states and recent logs, but no keys and nothing of a project. Nothing is sent.",
        )}
      </p>
      <p className="muted small" role="status">
        {save.data && t("Saved {to}.", { to: save.data })}
      </p>
      {save.error && <RefusedInline error={save.error} />}
    </Section>
  );
}
