// The parts of a consent sheet that are there to be read. Their words come from what the run will really do.

import {
  Cloud,
  Coins,
  Eye,
  EyeOff,
  Laptop,
  PencilLine,
  ShieldAlert,
  ShieldCheck,
  SquareTerminal,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Recipient, Sheet, SheetRunner, Withheld } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { EnvironmentRows } from "../../../components/EnvironmentRows";
import { FileReason, REASON_HEIGHT } from "../../../components/FileReason";
import { Lines } from "../../../components/Lines";
import { Confirm } from "../../../components/Overlay";
import { Row, Rows } from "../../../components/Rows";
import { Section } from "../../../components/Screen";
import { Tag } from "../../../components/Status";
import { ListWell } from "../../../components/Well";
import { list } from "../../../text/format";
import { t } from "../../../text/language";
import { DUTIES, destinationOf } from "../../../text/workers";

interface RecipientsProps {
  recipients: Recipient[];
  cost?: string[];
  runners?: SheetRunner[];
}

export function Recipients({ recipients, cost = [], runners = [] }: RecipientsProps) {
  const leaves = runners.some(({ withheld }) => withheld !== null);
  return (
    <Section title={t("Who receives it, and who pays")}>
      <Rows>
        {recipients.map(({ worker, roles, billing, folders, hosts }) => {
          const local = worker.provider === "local";
          // What is said of a local agent would not be true on another computer.
          const isMoved = local && leaves;
          return (
            <Row
              key={worker.id}
              icon={local ? Laptop : Cloud}
              title={worker.name}
              detail={<span className="muted">{list(roles.map((role) => DUTIES()[role]))}</span>}
              aside={!isMoved && <Tag tone={local ? "plain" : "warn"}>{destinationOf(worker)}</Tag>}
            >
              {!isMoved && <p className="muted">{billing}</p>}
              {hosts.length > 0 && (
                <p className="muted">{t("It may reach {hosts}.", { hosts: list(hosts) })}</p>
              )}
              {folders.length > 0 && (
                <p>{t("It may also read and change {folders}.", { folders: list(folders) })}</p>
              )}
            </Row>
          );
        })}
        {cost.length > 0 && (
          <Row icon={Coins} title={t("What it may cost")}>
            <Lines lines={cost} />
          </Row>
        )}
      </Rows>
    </Section>
  );
}

interface LeftOutProps {
  withheld: Withheld[];
  /** The paths that the person calls false alarms. */
  released: string[];
  onRelease?: (path: string, released: boolean) => void;
}

export function LeftOut({ withheld, released, onRelease }: LeftOutProps) {
  const [doubted, setDoubted] = useState<Withheld>();
  return (
    <>
      {withheld.length === 0 ? (
        <p className="muted">{t("No secrets were found among these files.")}</p>
      ) : (
        <ListWell
          role="list"
          label={t("Left out")}
          rows={withheld}
          rowKey={({ path }) => path}
          rowHeight={REASON_HEIGHT}
        >
          {(file) => {
            const { path, masked, releasable } = file;
            const shared = released.includes(path);
            const fate = shared
              ? t("Shared as it is")
              : masked
                ? t("Shared, secrets hidden")
                : t("Not shared");
            return (
              <>
                {shared ? <Eye data-tone="bad" /> : <EyeOff className="muted" />}
                <FileReason file={file} />
                {releasable && onRelease && (
                  <Button
                    variant="quiet"
                    onPress={() => (shared ? onRelease(path, false) : setDoubted(file))}
                  >
                    {shared ? t("Keep it back") : t("Not a secret")}
                  </Button>
                )}
                <Tag tone={shared ? "bad" : masked ? "warn" : "plain"}>{fate}</Tag>
              </>
            );
          }}
        </ListWell>
      )}
      {doubted && (
        <Confirm
          label={t("Share all of {path}?", { path: doubted.path })}
          yes={t("Share it as it is")}
          no={t("Keep it back")}
          onConfirm={() => onRelease?.(doubted.path, true)}
          onClose={() => setDoubted(undefined)}
        >
          {t(
            "{reason}. If it does hold a secret, agents will read it, and what was sent cannot be called back.",
            { reason: doubted.reason },
          )}
        </Confirm>
      )}
    </>
  );
}

export function Risks({ risks }: { risks: string[] }) {
  return (
    risks.length > 0 && (
      <Section title={t("What could go wrong")}>
        <Lines lines={risks} />
      </Section>
    )
  );
}

export function Powers({ sheet, children }: { sheet: Sheet; children?: ReactNode }) {
  const { writes, commands, environment } = sheet;
  return (
    <Rows>
      {writes.length > 0 && (
        <Row icon={PencilLine} title={t("Changes|these files")}>
          <Lines lines={writes} />
        </Row>
      )}
      {commands.map(({ purpose, command, network }) => (
        <Row
          key={`${purpose} ${command}`}
          icon={SquareTerminal}
          title={purpose}
          aside={
            <Tag tone={network ? "warn" : "plain"}>{network ? t("Uses the network") : t("No network")}</Tag>
          }
        >
          <code className="prose">{command}</code>
        </Row>
      ))}
      {children}
      <EnvironmentRows environment={environment} />
    </Rows>
  );
}

export function Enforcement({
  sheet: { enforced, not_enforced },
}: {
  sheet: Pick<Sheet, "enforced" | "not_enforced">;
}) {
  return (
    <Section title={t("Protection on this computer")}>
      <Rows>
        {enforced.length > 0 && (
          <Row icon={ShieldCheck} tone="good" title={t("Enforced")}>
            <Lines lines={enforced} />
          </Row>
        )}
        {not_enforced.length > 0 && (
          <Row icon={ShieldAlert} tone="warn" title={t("Not enforced")}>
            <Lines lines={not_enforced} />
          </Row>
        )}
      </Rows>
    </Section>
  );
}
