// What a job's observer last said, or what it waits for.

import type { BackgroundJobView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { t } from "../../text/language";
import { goToBackgroundJob } from "./steering";

export function Observation({ backgroundJob }: { backgroundJob: BackgroundJobView }) {
  const { consent, note, observer, observing, state } = backgroundJob;
  if (consent) {
    const action = <Button onPress={() => goToBackgroundJob(backgroundJob)}>{t("See the request")}</Button>;
    return <Callout tone="warn" title={t("The watching agent waits for your consent")} action={action} />;
  }
  const name = observer ?? t("The watching agent");
  if (observing && (state !== "running" || !note)) {
    return <Callout tone="active" title={t("{name} is reading the log…", { name })} />;
  }
  return (
    note && (
      <Callout tone="plain" title={t("{name} says", { name })}>
        <p className="prose">{note.summary}</p>
        {note.recommended_action && <p className="prose muted">{note.recommended_action}</p>}
      </Callout>
    )
  );
}
