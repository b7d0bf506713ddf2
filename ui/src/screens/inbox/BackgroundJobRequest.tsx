// A job that an agent's conversation asks for. Nothing runs until the person says yes.

import { FileText, Folder, SquareTerminal } from "lucide-react";
import type { BackgroundJobSpec } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Row, Rows } from "../../components/Rows";
import { Page } from "../../components/Screen";
import { t } from "../../text/language";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps } from "./ItemPane";

export function BackgroundJobRequest({ item, spec, onDecided }: ItemProps & { spec: BackgroundJobSpec }) {
  const done = () => onDecided([item.id]);
  const decision = useDecision(item.id, done);
  const watched = [...spec.logs, spec.success_file, spec.failure_file].filter(Boolean);
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("Do not start")}</Button>
      <Button variant="primary" {...decision.approve({}, done)}>
        {t("Start the job")}
      </Button>
    </>
  );
  return (
    <ItemPane item={item} error={decision.error} note={t("It has not started.")} actions={actions}>
      <Page>
        <Headline title={item.title}>
          <p className="prose muted">
            {item.open
              ? t("An agent's conversation asks for it, and says: {line}", { line: item.line })
              : item.line}
          </p>
        </Headline>
        <Rows>
          <Row icon={SquareTerminal} title={spec.shell ? t("Runs this, in a shell") : t("Runs this")}>
            <code className="prose">{spec.command}</code>
          </Row>
          <Row icon={Folder} title={t("In the folder")}>
            <p className="prose muted">{spec.folder}</p>
          </Row>
          {watched.length > 0 && (
            <Row icon={FileText} title={t("Watches")}>
              <p className="prose muted">{watched.join("\n")}</p>
            </Row>
          )}
        </Rows>
        <Callout tone="warn" title={t("A job can do anything that you can")}>
          {t(
            "It runs outside the sandbox, on your real files and with the network. Start it only if you expected this command.",
          )}
        </Callout>
      </Page>
    </ItemPane>
  );
}
