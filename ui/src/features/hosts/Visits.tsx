// Where one job connected, and where it was not let through.

import { Ban, Globe } from "lucide-react";
import type { HostVisit } from "../../api/protocol";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { Tag } from "../../components/Status";
import { size } from "../../text/format";
import { t } from "../../text/language";

export function Visits({ visits }: { visits: HostVisit[] }) {
  return (
    <Section title={t("Where it connected")}>
      {visits.length === 0 ? (
        <p className="muted">{t("No connection is on record.")}</p>
      ) : (
        <Rows>
          {visits.map(({ host, refused, sent, received }) => (
            <Row
              key={`${host} ${refused}`}
              icon={refused ? Ban : Globe}
              tone={refused ? "warn" : "plain"}
              title={host}
              aside={
                refused ? (
                  <Tag tone="warn">{t("Not let through")}</Tag>
                ) : (
                  <span className="muted">
                    {t("Sent {sent}, received {received}", { sent: size(sent), received: size(received) })}
                  </span>
                )
              }
            />
          ))}
        </Rows>
      )}
    </Section>
  );
}
