// What Nodgate saw for itself of a change: how it looks, and what shows each part of "done".

import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { Item, Proposal } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Details } from "../../../components/Details";
import { t } from "../../../text/language";
import { Criteria } from "./Criteria";
import { Pages } from "./Pages";
import styles from "./Proof.module.css";

const usePreference = create(persist(() => ({ codeFirst: false }), { name: "proof" }));

export function Proof({ item, proposal }: { item: Item; proposal: Proposal }) {
  const { codeFirst } = usePreference();
  const hasPictures = proposal.proof.pages.length > 0;
  const proof = (
    <div className={styles.proof}>
      <Pages item={item} proposal={proposal} />
      <Criteria item={item} proposal={proposal} />
      {hasPictures && (
        <div className={styles.preference}>
          <Button variant="quiet" onPress={() => usePreference.setState({ codeFirst: !codeFirst })}>
            {codeFirst ? t("Always show the pictures first") : t("Always show the code first")}
          </Button>
        </div>
      )}
    </div>
  );
  return codeFirst && hasPictures ? <Details label={t("Pictures and evidence")}>{proof}</Details> : proof;
}
