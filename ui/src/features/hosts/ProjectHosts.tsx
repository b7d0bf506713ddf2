// The hosts that the person has allowed for a whole project, and the way to take one back.

import { useQuery } from "@tanstack/react-query";
import { Globe } from "lucide-react";
import type { FormEvent } from "react";
import { lastError, read, useCall } from "../../api/cache";
import type { ProjectId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { FieldRow, TextField } from "../../components/Fields";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { useDraft } from "../../state/drafts";
import { t } from "../../text/language";

export function ProjectHosts({ project }: { project: ProjectId }) {
  const draft = useDraft(`host ${project}`, { host: "" });
  const allow = useCall("hosts/allow", draft.clear);
  const forget = useCall("hosts/forget");
  const error = lastError(allow, forget);
  const submit = (event: FormEvent) => {
    event.preventDefault();
    allow.mutate({ project, host: draft.value.host });
  };
  const view = (hosts: string[]) =>
    hosts.length === 0 ? (
      <p className="muted">
        {t("None. Jobs reach only what the consent sheet lists, and ask for anything else.")}
      </p>
    ) : (
      <Rows>
        {hosts.map((host) => (
          <Row
            key={host}
            icon={Globe}
            title={host}
            aside={<Button onPress={() => forget.mutate({ project, host })}>{t("Stop allowing")}</Button>}
          />
        ))}
      </Rows>
    );
  return (
    <Section title={t("Hosts that you have allowed")}>
      <Loaded query={useQuery(read("hosts/list", { project }))}>{view}</Loaded>
      <form onSubmit={submit}>
        <FieldRow>
          <TextField code label={t("Another host")} placeholder="docs.example.com" {...draft.field("host")} />
          <Button type="submit" isPending={allow.isPending} isDisabled={draft.value.host.trim() === ""}>
            {t("Allow the host")}
          </Button>
        </FieldRow>
      </form>
      {error && <RefusedInline error={error} />}
    </Section>
  );
}
