// Asks whether agents may have files that are kept from them: ones that a task needs, or that the person added.

import type { Withheld } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { ReasonWell } from "../../components/FileReason";
import { Page } from "../../components/Screen";
import { sentence } from "../../text/format";
import { t } from "../../text/language";
import { swallowEnter } from "./consent/ConsentSheet";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps } from "./ItemPane";

export function WithheldFiles({ item, files, onDecided }: ItemProps & { files: Withheld[] }) {
  const done = () => onDecided([item.id]);
  const decision = useDecision(item.id, done);
  const actions = item.open && (
    <>
      <Button {...decision.reject}>{t("Keep it back")}</Button>
      <span onKeyDownCapture={swallowEnter}>
        <Button variant="primary" {...decision.approve({}, done)}>
          {t("Share it")}
        </Button>
      </span>
    </>
  );
  return (
    <ItemPane item={item} error={decision.error} actions={actions}>
      <Page>
        <Headline title={item.title}>
          <p className="muted">{item.open ? item.line : sentence(item.line)}</p>
        </Headline>
        <ReasonWell label={t("Left out")} files={files} />
        {item.open && (
          <Callout tone="warn" title={t("What was sent cannot be called back")}>
            {t("If you share it, this run's agents can read it. If you keep it back, they go on without it.")}
          </Callout>
        )}
      </Page>
    </ItemPane>
  );
}
