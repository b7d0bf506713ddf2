// What the person can do with a job, wherever it is shown.

import { RotateCw, Square, Stethoscope } from "lucide-react";
import { useState } from "react";
import { lastError, refresh, useCall } from "../../api/cache";
import type { WorkloadView } from "../../api/protocol";
import { go } from "../../app/navigation";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Overlay";
import { t } from "../../text/language";
import { wentWrong } from "./looks";

/** Shows a job, or the consent sheet that its observer waits on. */
export function goToWorkload({ id, project, consent }: WorkloadView) {
  go(consent ? { screen: "inbox", item: consent } : { screen: "jobs", workload: id }, project);
}

export function useSteering(view: WorkloadView) {
  const workload = view.id;
  const [asking, setAsking] = useState(false);
  const stop = useCall("workload/stop", () => refresh("workload/read", { workload }));
  const rerun = useCall("workload/rerun");
  const diagnose = useCall("workload/diagnose");

  const whileRunning = (
    <>
      <Button icon={Square} isPending={stop.isPending} onPress={() => setAsking(true)}>
        {t("Stop")}
      </Button>
      {asking && (
        <Confirm
          label={t("Stop this job?")}
          yes={t("Stop the job")}
          no={t("Leave it running")}
          onConfirm={() => stop.mutate({ workload })}
          onClose={() => setAsking(false)}
        >
          {t("Every process that it started is ended. It cannot be resumed, only run again from the start.")}
        </Confirm>
      )}
    </>
  );
  const afterwards = (
    <>
      {wentWrong(view) && (
        <Button
          icon={Stethoscope}
          isPending={diagnose.isPending}
          onPress={() => diagnose.mutate({ workload, backend: null }, { onSuccess: goToWorkload })}
        >
          {t("Diagnose")}
        </Button>
      )}
      <Button
        icon={RotateCw}
        isPending={rerun.isPending}
        onPress={() => rerun.mutate({ workload, env: null }, { onSuccess: goToWorkload })}
      >
        {t("Run again")}
      </Button>
    </>
  );
  return {
    error: lastError(stop, rerun, diagnose),
    buttons: view.state === "running" || view.left_running ? whileRunning : afterwards,
  };
}
