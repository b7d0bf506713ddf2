// Discarded typing: the latest in the foot of the window, and all that is kept in a dialog.

import { History, Undo2 } from "lucide-react";
import { useEffect } from "react";
import { Button } from "../components/Button";
import { Dialog } from "../components/Overlay";
import { Row, Rows } from "../components/Rows";
import { type Discarded, restore, useDiscarded, useJustDiscarded } from "../state/discarded";
import { useNavigation } from "../state/navigation";
import { dateAndTime } from "../text/format";
import { t } from "../text/language";
import styles from "./DiscardedTyping.module.css";

/** It is on offer until the person goes to another screen. */
export function JustDiscarded() {
  const { discarded } = useJustDiscarded();
  const screen = useNavigation(({ place }) => place.screen);
  useEffect(() => () => useJustDiscarded.setState({}, true), [screen]);
  return (
    <span role="status">
      {discarded && (
        <Button variant="quiet" icon={Undo2} onPress={() => restore(discarded)}>
          {t("Restore my typing")}
        </Button>
      )}
    </span>
  );
}

export function DiscardedTyping({ onClose }: { onClose: () => void }) {
  const all = useDiscarded();
  const putBack = (discarded: Discarded) => {
    restore(discarded);
    onClose();
  };
  return (
    <Dialog label={t("Discarded typing")} onClose={onClose}>
      <div className={styles.list}>
        <h2>{t("Discarded typing")}</h2>
        <p className="muted">
          {all.length > 0
            ? t("Restoring puts it back where you typed it.")
            : t("You have discarded nothing.")}
        </p>
        {all.length > 0 && (
          <Rows>
            {all.map((discarded) => (
              <Row
                key={`${discarded.at} ${discarded.key}`}
                icon={History}
                title={dateAndTime(discarded.at)}
                aside={<Button onPress={() => putBack(discarded)}>{t("Restore")}</Button>}
              >
                <p className="prose">{discarded.text}</p>
              </Row>
            ))}
          </Rows>
        )}
      </div>
    </Dialog>
  );
}
