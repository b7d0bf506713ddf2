// What the person can do with a job, wherever it is shown.

import { RotateCw, Square, Stethoscope } from "lucide-react";
import { useState } from "react";
import { lastError, useCall } from "../../api/cache";
import type { BackgroundJobView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Overlay";
import { go } from "../../state/navigation";
import { t } from "../../text/language";
import { wentWrong } from "./looks";

/** Shows a job, or the consent sheet that its observer waits on. */
export function goToBackgroundJob({ id, project, consent }: BackgroundJobView) {
  go(consent ? { screen: "inbox", item: consent } : { screen: "background-jobs", id: id }, project);
}

export function useSteering(view: BackgroundJobView) {
  const target = { workload: view.id };
  const [asking, setAsking] = useState(false);
  const stop = useCall("workload/stop");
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
          onConfirm={() => stop.mutate(target)}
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
          onPress={() => diagnose.mutate({ ...target, backend: null }, { onSuccess: goToBackgroundJob })}
        >
          {t("Diagnose")}
        </Button>
      )}
      <Button
        icon={RotateCw}
        isPending={rerun.isPending}
        onPress={() => rerun.mutate({ ...target, env: null }, { onSuccess: goToBackgroundJob })}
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
