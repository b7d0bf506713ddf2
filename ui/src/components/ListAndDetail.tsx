// A list with its current entry beside it. Where there is room for only one of them, a strip leads back to the list.

import { ChevronLeft } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useState } from "react";
import { Button } from "react-aria-components";
import { t } from "../text/language";
import styles from "./ListAndDetail.module.css";

export function ListAndDetail({ list, children }: { list: ReactNode; children: ReactNode }) {
  const [isBrowsing, setBrowsing] = useState(false);
  const leaveFrom = ({ target }: SyntheticEvent, selector: string) => {
    if ((target as Element).closest(selector)) setBrowsing(false);
  };
  return (
    <div className={styles.both} data-browsing={isBrowsing || !children}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only notes that a row was opened */}
      <div
        className={styles.list}
        onClick={(event) => leaveFrom(event, "[role=option]")}
        onKeyDown={(event) => event.key === "Enter" && leaveFrom(event, "[role=listbox]")}
      >
        {list}
      </div>
      <Button className={styles.back} aria-label={t("Show the list")} onPress={() => setBrowsing(true)}>
        <ChevronLeft />
      </Button>
      <div className={styles.detail}>{children}</div>
    </div>
  );
}
