// The hosts on a consent sheet, each with who named it.

import { Globe } from "lucide-react";
import type { HostSource, Sheet } from "../../api/protocol";
import { Row } from "../../components/Rows";
import { t, worded } from "../../text/language";

const SOURCES = worded(
  (): Record<HostSource, string> => ({
    person: t("from your settings"),
    tool: t("where your package manager downloads from"),
    project: t("named by the project"),
    lock_file: t("named by a lock file"),
  }),
);

export function AllowedHosts({ sheet }: { sheet: Pick<Sheet, "hosts" | "project_hosts"> }) {
  const reasons = new Map<string, string>();
  for (const { host, source } of sheet.hosts) if (!reasons.has(host)) reasons.set(host, SOURCES()[source]);
  for (const host of sheet.project_hosts) reasons.set(host, t("you allowed it for this project"));
  return (
    reasons.size > 0 && (
      <Row icon={Globe} title={t("Hosts that set-up and builders may reach")}>
        <ul>
          {[...reasons].map(([host, reason]) => (
            <li key={host}>
              <code>{host}</code> <span className="muted">{reason}</span>
            </li>
          ))}
        </ul>
      </Row>
    )
  );
}
