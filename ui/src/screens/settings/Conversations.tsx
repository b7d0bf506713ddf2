// Lets the agents that the person talks to hand work to Nodgate, through its MCP server.

import { useQuery } from "@tanstack/react-query";
import { MessagesSquare } from "lucide-react";
import { read, useCall } from "../../api/cache";
import type { McpHost } from "../../api/protocol";
import { Button } from "../../components/Button";
import { RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { Tag } from "../../components/Status";
import { t } from "../../text/language";

export function Conversations() {
  const { data, error } = useQuery(read("mcp/hosts", {}));
  return (
    <Section title={t("Use Nodgate from a conversation")}>
      {error && <RefusedInline error={error} />}
      {data && data.length > 0 && (
        <Rows>
          {data.map((host) => (
            <Host key={host.id} host={host} />
          ))}
        </Rows>
      )}
      <p className="muted small">
        {data?.length === 0 && t("Claude Code, Codex and Cursor were not found.")}{" "}
        {t(
          "A connected agent can hand over work and read the results. It can never agree to share files, start a command or approve a change: those come to your Inbox.",
        )}
      </p>
    </Section>
  );
}

function Host({ host: { id, name, file, registered } }: { host: McpHost }) {
  const register = useCall("mcp/register");
  const action = registered ? t("Disconnect") : t("Connect");
  return (
    <Row
      icon={MessagesSquare}
      title={name}
      detail={registered && <Tag tone="good">{t("Connected")}</Tag>}
      aside={
        <Button
          aria-label={registered ? t("Disconnect {name}", { name }) : t("Connect {name}", { name })}
          isPending={register.isPending}
          onPress={() => register.mutate({ host: id, registered: !registered })}
        >
          {action}
        </Button>
      }
    >
      <p className="prose muted">
        {registered
          ? t("Its new conversations have Nodgate's tools.")
          : t("Adds Nodgate to {file}.", { file })}
      </p>
      {register.error && <RefusedInline error={register.error} />}
    </Row>
  );
}
