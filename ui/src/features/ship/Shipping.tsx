// Where a shipment stands, and the question of whether to push it.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { read, useCall } from "../../api/cache";
import type { ProjectId, RunId, Shipment } from "../../api/protocol";
import { openAddress } from "../../api/shell";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Details } from "../../components/Details";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { isHeldBack, SecretsRelease } from "../../components/SecretsRelease";
import { Excerpt, ListWell } from "../../components/Well";
import { plural, t } from "../../text/language";

/** Its data is null for a run that ships nothing. */
export const useShipment = (project: ProjectId, run: RunId) => useQuery(read("ship/read", { project, run }));

export function Shipping({ project, run }: { project: ProjectId; run: RunId }) {
  const { data: shipment, error } = useShipment(project, run);
  const [asked, setAsked] = useState<Shipment>();
  const open = useMutation({ mutationFn: openAddress });
  if (!shipment) return error && <RefusedInline error={error} />;

  const { state, branch, trunk, remote, commits } = shipment;
  switch (state.type) {
    case "preparing":
      return (
        <Callout tone="plain" title={t("Getting {branch} ready for {trunk}", { branch, trunk })}>
          {t("When it has passed, you are asked whether to send it.")}
        </Callout>
      );
    case "not_ready":
      return (
        <Callout tone="warn" title={t("{branch} cannot be sent", { branch })}>
          {state.why}
        </Callout>
      );
    case "ready": {
      const action = remote && (
        <Button variant="primary" onPress={() => setAsked(shipment)}>
          {t("Send it…")}
        </Button>
      );
      return (
        <Callout
          tone={shipment.warnings.length > 0 ? "warn" : "good"}
          title={t("{branch} is ready", { branch })}
          action={action}
        >
          {plural(
            commits.length,
            "It has {count} commit for {trunk}.",
            "It has {count} commits for {trunk}.",
            { trunk },
          )}{" "}
          {remote
            ? t("Nothing is sent yet.")
            : t("This project is only on this computer, so there is nowhere to send it.")}
          {asked && <Push shipment={asked} onOpen={open.mutate} onClose={() => setAsked(undefined)} />}
        </Callout>
      );
    }
    case "pushed": {
      const { request } = state;
      const action = request.type !== "no_forge" && (
        <Button onPress={() => open.mutate(request.address)}>
          {request.type === "opened" ? t("Show the pull request") : t("Open a pull request")}
        </Button>
      );
      return (
        <Callout tone="good" title={t("{branch} is sent", { branch })} action={action}>
          {request.type === "opened" && request.address}
          {request.type === "no_forge" && t("It went to a folder, which takes no pull requests.")}
          {request.type === "to_open" && (
            <>
              {request.why} {t("Finish the pull request in your browser.")}
              <Description shipment={shipment} />
            </>
          )}
          {open.error && <p>{open.error.message}</p>}
        </Callout>
      );
    }
  }
}

function Description({ shipment }: { shipment: Shipment }) {
  return (
    <Details label={t("The pull request's description")}>
      <Excerpt>
        <code className="prose">{shipment.description}</code>
      </Excerpt>
    </Details>
  );
}

interface PushProps {
  /** As it was when the person asked, so that only what they saw can be pushed. */
  shipment: Shipment;
  onOpen: (address: string) => void;
  onClose: () => void;
}

function Push({ shipment, onOpen, onClose }: PushProps) {
  const { run, tip, branch, trunk, remote, commits, warnings, secrets } = shipment;
  const [released, setReleased] = useState<string[]>([]);
  const push = useCall("ship/push", ({ state }) => {
    if (state.type === "pushed" && state.request.type === "to_open") onOpen(state.request.address);
    onClose();
  });
  return (
    <FormDialog
      label={t("Send it, and ask your team to take it in?")}
      submit={warnings.length > 0 ? t("Send anyway") : t("Send")}
      isPending={push.isPending}
      isDisabled={isHeldBack(secrets, released)}
      onSubmit={() => push.mutate({ run, tip, released })}
      onClose={onClose}
    >
      {push.error && <RefusedInline error={push.error} />}
      <p className="muted">
        {t(
          "Sends {branch} to {remote}, where others can see it, and asks for it to be merged into {trunk}. This cannot be taken back.",
          { branch, remote: remote ?? "", trunk },
        )}
      </p>
      {warnings.map((warning) => (
        <Callout key={warning} tone="warn" title={warning} />
      ))}
      <SecretsRelease secrets={secrets} released={released} onChange={setReleased} />
      <Section title={plural(commits.length, "{count} commit", "{count} commits")}>
        <ListWell label={t("Commits")} rows={[...commits.entries()]} rowKey={([at]) => String(at)}>
          {([, subject]) => <span className="truncate">{subject}</span>}
        </ListWell>
      </Section>
      <Description shipment={shipment} />
    </FormDialog>
  );
}
