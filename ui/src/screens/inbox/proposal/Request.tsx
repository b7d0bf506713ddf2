// What the person is about to send back: a note, and every comment that goes with it.

import { X } from "lucide-react";
import { Button } from "../../../components/Button";
import { NoteField } from "../../../components/Fields";
import { t } from "../../../text/language";
import { fileName } from "../../../text/paths";
import { pageName } from "../proof/outcomes";
import { anchorKey, discardComment, setNote, useReview, written } from "../review";
import styles from "./Request.module.css";

export function Request({
  draft,
  onSend,
  onClose,
}: {
  draft: string;
  onSend: () => void;
  onClose: () => void;
}) {
  const typed = useReview(draft, (draft) => draft);
  const comments = written(typed);
  return (
    <>
      <NoteField
        autoFocus
        label={t("What should change?")}
        value={typed.note}
        onChange={(note) => setNote(draft, note)}
        onKeyDown={(event) => {
          if (event.key === "Escape") onClose();
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) onSend();
        }}
      />
      {comments.length === 0 ? (
        <p className="muted small">{t("To comment on one line, click its number.")}</p>
      ) : (
        <ul aria-label={t("Comments")}>
          {comments.map((comment) => (
            <li key={anchorKey(comment)} className={styles.comment}>
              <span className={styles.place} title={comment.path}>
                {comment.spot
                  ? t("A spot on {address}", { address: pageName(comment.path) })
                  : t("{file}, line {line}", { file: fileName(comment.path), line: comment.line })}
              </span>
              <span className={`${styles.text} truncate`}>{comment.text}</span>
              <Button
                variant="quiet"
                icon={X}
                aria-label={t("Remove the comment")}
                onPress={() => discardComment(draft, comment)}
              />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
