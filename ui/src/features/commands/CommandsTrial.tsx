// What came of trying the project's commands from their form.

import { useEffect, useRef } from "react";
import type { Refusal, Trial } from "../../api/protocol";
import { RefusedInline } from "../../components/Refused";
import { t } from "../../text/language";
import styles from "./Commands.module.css";
import { TrialResults } from "./TrialResults";

const BEGUN: Trial = {
  running: true,
  setup: null,
  hooks: null,
  checks: [],
  obstacle: null,
  wanted_hosts: [],
};

export function CommandsTrial({
  trial,
}: {
  trial: { isPending: boolean; data?: Trial; error: Refusal | null };
}) {
  const { isPending, data, error } = trial;
  const box = useRef<HTMLDivElement>(null);
  // The button stays in view while the end of the form is not.
  useEffect(() => {
    if (isPending) box.current?.scrollIntoView({ block: "center" });
  }, [isPending]);
  const shown = isPending ? BEGUN : data;
  return (
    <div ref={box} className={styles.trial} aria-live="polite">
      {error && <RefusedInline error={error} />}
      {shown && <TrialResults trial={shown} />}
      {isPending && (
        <p className="muted small">
          {t("They run in the sandbox, on a private copy of the branch. No agent takes part.")}
        </p>
      )}
    </div>
  );
}
