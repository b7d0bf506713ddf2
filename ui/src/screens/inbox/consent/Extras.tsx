// What a run gets only if it is ticked.

import type { ConsentChoices, Sheet } from "../../../api/protocol";
import { Checkbox } from "../../../components/Fields";
import { Section } from "../../../components/Screen";
import { t } from "../../../text/language";

interface Props {
  sheet: Sheet;
  choices: ConsentChoices;
  include: (list: "setup_files" | "registry_tokens" | "personal", name: string, on: boolean) => void;
}

export function Extras({ sheet, choices, include }: Props) {
  return (
    <>
      {sheet.personal.length > 0 && (
        <Section title={t("What you have taught your agents")}>
          <p className="muted">
            {t(
              "Agents get the project's own instructions and skills, and yours only if you tick them. An MCP server runs inside the sandbox, where its agent can use it freely and read its keys.",
            )}
          </p>
          {sheet.personal.map(({ id, label, detail }) => (
            <Checkbox
              key={id}
              isSelected={choices.personal.includes(id)}
              onChange={(on) => include("personal", id, on)}
            >
              <span>
                {label} <span className="muted">{detail}</span>
              </span>
            </Checkbox>
          ))}
        </Section>
      )}
      {sheet.setup_files.length > 0 && (
        <Section title={t("Set-up files for the checks")}>
          <p className="muted">{t("Tick any that your checks need. Agents never receive them.")}</p>
          {sheet.setup_files.map((path) => (
            <Checkbox
              key={path}
              isSelected={choices.setup_files.includes(path)}
              onChange={(on) => include("setup_files", path, on)}
            >
              {path}
            </Checkbox>
          ))}
        </Section>
      )}
      {sheet.registry_tokens.length > 0 && (
        <Section title={t("Private packages")}>
          <p className="muted">
            {t(
              "Tick only what the project needs. Set-up can use a token at its registry, and cannot read it.",
            )}
          </p>
          {sheet.registry_tokens.map((registry) => (
            <Checkbox
              key={registry}
              isSelected={choices.registry_tokens.includes(registry)}
              onChange={(on) => include("registry_tokens", registry, on)}
            >
              {t("Set-up may use your token for {registry}", { registry })}
            </Checkbox>
          ))}
        </Section>
      )}
    </>
  );
}
