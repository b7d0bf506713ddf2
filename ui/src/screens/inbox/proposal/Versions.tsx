// The versions that several agents made of one task, side by side.

import { useQuery } from "@tanstack/react-query";
import { read } from "../../../api/cache";
import type { Alternative, Item, Proposal } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { WithCode } from "../../../components/Message";
import { go } from "../../../state/navigation";
import { t } from "../../../text/language";
import type { Spot } from "../diff/Changes";
import { Proof } from "../proof/Proof";
import { Evidence } from "./Evidence";
import styles from "./Versions.module.css";

type OnShow = (spot: Spot) => void;

export function Versions({ item, proposal, onShow }: { item: Item; proposal: Proposal; onShow: OnShow }) {
  return (
    <section aria-label={t("Versions to choose from")} className={styles.versions}>
      <p className="muted">
        {t("Several agents have this task. Approving one version withdraws the others.")}
      </p>
      <div className={styles.columns}>
        {proposal.alternatives.map((version) => (
          <Version key={version.task} version={version} isShown={version.item === item.id} onShow={onShow} />
        ))}
      </div>
    </section>
  );
}

function Version({ version, isShown, onShow }: { version: Alternative; isShown: boolean; onShow: OnShow }) {
  const item = version.item ?? "";
  const detail = useQuery({ ...read("item/read", { item }), enabled: version.item !== null }).data;
  const proposal = detail?.body.type === "proposal" ? detail.body.proposal : undefined;
  const show = () => go({ screen: "inbox", item });
  const hasStopped = ["blocked", "rejected", "cancelled"].includes(version.state);
  return (
    <article aria-label={version.builder} className={styles.version} data-shown={isShown}>
      <header className={styles.heading}>
        <h3>{version.builder}</h3>
        {isShown && <span className="muted">{t("Approve takes this one")}</span>}
        {!isShown && proposal && <Button onPress={show}>{t("Switch to this one")}</Button>}
      </header>
      {detail && proposal ? (
        <>
          <p className="prose">
            <WithCode text={proposal.summary} />
          </p>
          <Proof item={detail.item} proposal={proposal} />
          <Evidence item={detail.item} proposal={proposal} onShow={isShown ? onShow : show} />
        </>
      ) : (
        <p className="muted">{hasStopped ? t("It has no version to offer.") : t("Still at work.")}</p>
      )}
    </article>
  );
}
