// The variables and the servers that a project's commands have around them.

import { Database, Variable } from "lucide-react";
import type { Environment, Service } from "../api/protocol";
import { list } from "../text/format";
import { t } from "../text/language";
import { Row } from "./Rows";

const SERVICES: Record<Service, string> = { postgres: "PostgreSQL", redis: "Redis" };

export const isBare = ({ services, variables }: Environment) =>
  services.length === 0 && Object.keys(variables).length === 0;

export function EnvironmentRows({ environment: { services, variables } }: { environment: Environment }) {
  const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  return (
    <>
      {services.length > 0 && (
        <Row icon={Database} title={list(services.map((service) => SERVICES[service]))}>
          <p className="muted">{t("Each job gets an empty one of its own. Your own data is not touched.")}</p>
        </Row>
      )}
      {settings.length > 0 && (
        <Row
          icon={Variable}
          title={t("Variables")}
          detail={<span className="muted">{t("For set-up, builders, checks and hooks")}</span>}
        >
          <code className="prose">{settings.join("\n")}</code>
        </Row>
      )}
    </>
  );
}
