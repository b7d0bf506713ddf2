// The places besides this computer where jobs can run: adding one, checking it, and deciding on its host key.

import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useEffect, useState } from "react";
import { lastError, read, useCall } from "../../api/cache";
import type { RunnerTrial, RunnerView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Checkbox, FieldRow, FieldStack } from "../../components/Fields";
import { Lines } from "../../components/Lines";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { t } from "../../text/language";
import { AddRunner } from "./AddRunner";
import { ICONS } from "./kinds";
import { WslOffer } from "./WslOffer";

export function Runners() {
  const query = useQuery(read("runner/list", {}));
  const [isAdding, setAdding] = useState(false);
  const [added, setAdded] = useState<string>();
  const setUp = useCall("runner/set_up_wsl");
  const commands = query.data?.wsl_set_up;
  const add = (
    <Button icon={Plus} onPress={() => setAdding(true)}>
      {t("Add a runner")}
    </Button>
  );
  return (
    <Section title={t("Where jobs can run")} aside={add}>
      {commands && (
        <WslOffer commands={commands} isPending={setUp.isPending} onAccept={() => setUp.mutate({})} />
      )}
      {setUp.error && <RefusedInline error={setUp.error} action={false} />}
      <Loaded query={query}>
        {({ runners }) =>
          runners.length === 0 ? (
            <p className="muted">
              {t(
                "Only in this computer's sandbox. Add a container, an SSH host or a cluster to run them there.",
              )}
            </p>
          ) : (
            <Rows>
              {runners.map((runner) => (
                <Runner
                  key={runner.config.id}
                  runner={runner}
                  isNew={runner.config.id === added}
                  tried={setUp.data?.id === runner.config.id ? setUp.data : undefined}
                />
              ))}
            </Rows>
          )
        }
      </Loaded>
      {isAdding && (
        <AddRunner hosts={query.data?.ssh_hosts ?? []} onAdded={setAdded} onClose={() => setAdding(false)} />
      )}
    </Section>
  );
}

interface RunnerProps {
  runner: RunnerView;
  isNew: boolean;
  /** What setting it up found. */
  tried?: RunnerTrial;
}

function Runner({ runner, isNew, tried }: RunnerProps) {
  const { id, kind } = runner.config;
  const [trial = tried, setTrial] = useState<RunnerTrial>();
  const check = useCall("runner/check", setTrial);
  const trust = useCall("runner/trust", setTrial);
  const prefer = useCall("runner/prefer");
  const clear = useCall("runner/clear");
  const remove = useCall("runner/remove");
  const error = lastError(check, trust, prefer, clear, remove);
  const { mutate: runCheck } = check;
  useEffect(() => {
    if (isNew) runCheck({ id });
  }, [isNew, id, runCheck]);

  const buttons = (
    <FieldRow>
      <Button isPending={check.isPending} onPress={() => check.mutate({ id })}>
        {t("Check it")}
      </Button>
      {kind !== "container" && (
        <Button isPending={clear.isPending} onPress={() => clear.mutate({ id })}>
          {t("Clear its copies")}
        </Button>
      )}
      <Button variant="danger" onPress={() => remove.mutate({ id })}>
        {t("Remove")}
      </Button>
    </FieldRow>
  );
  return (
    <Row icon={ICONS[kind]} title={id} detail={<span className="muted">{runner.place}</span>} aside={buttons}>
      <FieldStack>
        <Checkbox
          isSelected={runner.is_default}
          isDisabled={prefer.isPending}
          onChange={(on) => prefer.mutate({ id: on ? id : null })}
        >
          {t("Use it for every run that names no other")}
        </Checkbox>
        {trial && !check.isPending && (
          <Findings
            trial={trial}
            isTrusting={trust.isPending}
            onTrust={(fingerprint) => trust.mutate({ id, fingerprint })}
          />
        )}
        {clear.isSuccess && (
          <p className="muted">{t("{id} no longer has copies of your projects.", { id })}</p>
        )}
        {error && <RefusedInline error={error} />}
      </FieldStack>
    </Row>
  );
}

interface FindingsProps {
  trial: RunnerTrial;
  isTrusting: boolean;
  onTrust: (fingerprint: string) => void;
}

function Findings({ trial: { id, problem, host_key, warnings, slots }, isTrusting, onTrust }: FindingsProps) {
  if (!problem) {
    return (
      <Callout tone="good" title={t("{id} is ready. Jobs at once: {slots}", { id, slots })}>
        {warnings.length > 0 && <Lines lines={warnings} />}
      </Callout>
    );
  }
  if (!host_key) return <RefusedInline error={problem} action={false} />;
  const accept = (
    <Button
      variant={host_key.changed ? "danger" : undefined}
      isPending={isTrusting}
      onPress={() => onTrust(host_key.fingerprint)}
    >
      {t("Trust this key")}
    </Button>
  );
  return (
    <Callout tone={host_key.changed ? "bad" : "warn"} title={problem.message} action={accept}>
      <p>
        {host_key.changed
          ? t("The host may have been set up anew, or another computer may be answering in its place.")
          : t("Ask whoever runs the host whether this is its key.")}
      </p>
      <code>{host_key.fingerprint}</code>
    </Callout>
  );
}
