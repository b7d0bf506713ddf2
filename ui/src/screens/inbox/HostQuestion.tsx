// A job was refused a host, and the person decides whether it may reach it.

import { Globe, Laptop } from "lucide-react";
import { isShown, useCall } from "../../api/cache";
import type { HostAnswer, HostRequest } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Row, Rows } from "../../components/Rows";
import { Page, Section } from "../../components/Screen";
import { unlessMoved } from "../../state/navigation";
import { sentence } from "../../text/format";
import { t } from "../../text/language";
import { Headline, ItemPane, type ItemProps } from "./ItemPane";

export function HostQuestion({ item, hosts, onDecided }: ItemProps & { hosts: HostRequest[] }) {
  const reply = useCall("hosts/answer");
  const answering = (answer: HostAnswer) => ({
    isPending: reply.isPending && reply.variables.answer === answer,
    isDisabled: reply.isPending && reply.variables.answer !== answer,
    onPress: () =>
      reply.mutateAsync({ item: item.id, answer }).then(
        unlessMoved(() => onDecided([item.id])),
        isShown,
      ),
  });
  const actions = item.open && (
    <>
      <Button {...answering("no")}>{t("No")}</Button>
      <Button {...answering("project")}>{t("For this project")}</Button>
      <Button variant="primary" {...answering("once")}>
        {t("Once")}
      </Button>
    </>
  );
  return (
    <ItemPane item={item} error={reply.error} note={t("Once holds for this run only.")} actions={actions}>
      <Page>
        <Headline title={item.title}>
          <p className="muted">{sentence(item.line)}</p>
        </Headline>
        <Section title={t("What it asked for")}>
          <Rows>
            {hosts.map(({ host, via, private: isPrivate }) => (
              <Row
                key={host}
                icon={isPrivate ? Laptop : Globe}
                tone={isPrivate ? "warn" : "plain"}
                title={host}
              >
                {via && <p>{t("The name {via} leads there.", { via })}</p>}
                {isPrivate && (
                  <p>
                    {t(
                      "This is on this computer or your own network, where services may ask for no password.",
                    )}
                  </p>
                )}
              </Row>
            ))}
          </Rows>
          <p className="muted">
            {t(
              "A job that may reach a host can send it any file that it can read. Say no to a name that you do not know.",
            )}
          </p>
        </Section>
      </Page>
    </ItemPane>
  );
}
