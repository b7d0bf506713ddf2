// The buttons that steer a run, for the bar above it.

import { Pause, Play } from "lucide-react";
import { useState } from "react";
import { lastError, useCall } from "../../../api/cache";
import type { RunView } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Confirm } from "../../../components/Overlay";
import { go } from "../../../state/navigation";
import { plural, t } from "../../../text/language";

export function useRunControls(view: RunView | undefined) {
  const [confirming, setConfirming] = useState(false);
  const stop = useCall("run/stop");
  const resume = useCall("run/resume");
  const cancel = useCall("run/cancel");
  if (!view) return {};

  const { summary, tasks } = view;
  const run = summary.id;
  const proposed = tasks.filter(({ state, item }) => state === "proposed" && item);
  // What comes and goes stands first, so that nothing moves under the pointer.
  const buttons = (
    <>
      {proposed.length > 0 && (
        <Button
          variant="primary"
          onPress={() => go({ screen: "inbox", item: proposed[0]?.item ?? undefined })}
        >
          {plural(proposed.length, "Review {count} change", "Review {count} changes")}
        </Button>
      )}
      {summary.ended_at === null && (
        <>
          {summary.stopped ? (
            <Button icon={Play} isPending={resume.isPending} onPress={() => resume.mutate({ run })}>
              {t("Resume")}
            </Button>
          ) : (
            <Button icon={Pause} isPending={stop.isPending} onPress={() => stop.mutate({ run })}>
              {t("Stop")}
            </Button>
          )}
          <Button isPending={cancel.isPending} onPress={() => setConfirming(true)}>
            {t("Cancel")}
          </Button>
        </>
      )}
      {confirming && (
        <Confirm
          label={t("Cancel this run?")}
          yes={t("Cancel the run")}
          no={t("Keep running")}
          onConfirm={() => cancel.mutate({ run })}
          onClose={() => setConfirming(false)}
        >
          {t(
            "Its agents stop now, and their unfinished work is dropped. Finished changes stay in the Inbox.",
          )}
        </Confirm>
      )}
    </>
  );
  return { buttons, error: lastError(stop, resume, cancel) };
}
