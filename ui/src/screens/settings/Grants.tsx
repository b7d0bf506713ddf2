// The consent that is in force in a project, and the way to take it back.

import { useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { read, useCall } from "../../api/cache";
import type { GrantView, ProjectId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Details } from "../../components/Details";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { PathWell } from "../../components/Well";
import { dateAndTime, number } from "../../text/format";
import { t } from "../../text/language";

/** A grant has a line for each unticked file, so it can have thousands. */
const LINES_SHOWN = 8;

export function Grants({ project }: { project: ProjectId }) {
  const query = useQuery(read("grant/list", { project }));
  return (
    <Section title={t("What you have agreed to share")}>
      <Loaded query={query}>
        {(grants) =>
          grants.length === 0 ? (
            <p className="muted">{t("Nothing. The next run will ask before any agent starts.")}</p>
          ) : (
            <>
              <Rows>
                {grants.map((grant) => (
                  <Grant key={grant.id} grant={grant} />
                ))}
              </Rows>
              <p className="muted small">
                {t("Revoking stops the agents that rely on it. It cannot call back what was sent.")}
              </p>
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

function Grant({ grant }: { grant: GrantView }) {
  const more = grant.covers.slice(LINES_SHOWN);
  const revoke = useCall("grant/revoke");
  return (
    <Row
      icon={ShieldCheck}
      title={grant.remembered ? t("Remembered for this project") : t("For work that is under way")}
      detail={
        <span className="muted">
          {t("No. {id}, {date}", { id: grant.id, date: dateAndTime(grant.granted_at) })}
        </span>
      }
      aside={
        <Button
          variant="danger"
          isPending={revoke.isPending}
          onPress={() => revoke.mutate({ grant: grant.id })}
        >
          {t("Revoke")}
        </Button>
      }
    >
      <ul className="muted">
        {grant.covers.slice(0, LINES_SHOWN).map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
      {more.length > 0 && (
        <Details label={t("{count} more", { count: number(more.length) })}>
          <PathWell label={t("What else it covers")} paths={more} />
        </Details>
      )}
      {revoke.error && <RefusedInline error={revoke.error} />}
    </Row>
  );
}
