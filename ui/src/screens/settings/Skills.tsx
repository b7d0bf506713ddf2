// Nodgate's skills, reviewers and rules in the project, for each agent that the person talks to.

import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleDashed, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { read, useCall } from "../../api/cache";
import type { ProjectId, SkillFile, SkillHost, SkillState } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Confirm } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { list } from "../../text/format";
import { plural, t } from "../../text/language";

const HOSTS: Record<SkillHost, string> = { cursor: "Cursor", claude: "Claude Code", codex: "Codex" };

export function Skills({ project }: { project: ProjectId }) {
  const { data, error } = useQuery(read("project/update", { project, check: true }));
  return (
    <Section title={t("Skills for your own agents")}>
      <p className="muted">
        {t(
          "Adds files to the project that teach an agent to plan, build, review and ship through Nodgate's tools. Nothing is committed, and files that you have edited are kept.",
        )}
      </p>
      {error && <RefusedInline error={error} />}
      {data?.settings.map((line) => (
        <Callout key={line} tone="warn" title={line} />
      ))}
      {data && (
        <Rows>
          {(Object.keys(HOSTS) as SkillHost[]).map((host) => (
            <Host
              key={host}
              project={project}
              host={host}
              files={data.skills.filter((file) => file.host === host)}
            />
          ))}
        </Rows>
      )}
    </Section>
  );
}

function Host({ project, host, files }: { project: ProjectId; host: SkillHost; files: SkillFile[] }) {
  const [confirming, setConfirming] = useState(false);
  const install = useCall("skill/install");
  const write = (force: boolean) => install.mutate({ project, hosts: [host], lang: null, force });
  const paths = (state: SkillState) => files.filter((file) => file.state === state).map(({ path }) => path);
  const [missing, outdated, edited] = [paths("missing"), paths("outdated"), paths("edited")];
  const absent = missing.length === files.length;
  const due = missing.length + outdated.length;
  const [icon, tone, standing] = absent
    ? ([CircleDashed, "plain", t("No skills yet")] as const)
    : due > 0
      ? ([
          TriangleAlert,
          "warn",
          plural(due, "{count} file missing or out of date", "{count} files missing or out of date"),
        ] as const)
      : ([CircleCheck, "good", plural(files.length, "{count} file", "{count} files")] as const);
  const action =
    due > 0 ? (
      <Button
        aria-label={
          absent
            ? t("Install skills for {name}", { name: HOSTS[host] })
            : t("Update skills for {name}", { name: HOSTS[host] })
        }
        isPending={install.isPending}
        onPress={() => write(false)}
      >
        {absent ? t("Install") : t("Update")}
      </Button>
    ) : (
      edited.length > 0 && <Button onPress={() => setConfirming(true)}>{t("Replace my edits…")}</Button>
    );
  return (
    <Row
      icon={icon}
      tone={tone}
      title={HOSTS[host]}
      detail={<span className="muted">{standing}</span>}
      aside={action}
    >
      {edited.length > 0 && (
        <p className="muted">{t("Kept as you edited it: {edited}", { edited: list(edited) })}</p>
      )}
      {install.error && <RefusedInline error={install.error} />}
      {confirming && (
        <Confirm
          label={t("Replace your edits?")}
          yes={t("Replace them")}
          no={t("Keep them")}
          onConfirm={() => write(true)}
          onClose={() => setConfirming(false)}
        >
          {t("Nodgate's own text takes the place of yours in {edited}.", { edited: list(edited) })}
        </Confirm>
      )}
    </Row>
  );
}
