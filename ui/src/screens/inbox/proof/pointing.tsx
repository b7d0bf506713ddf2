// Comments on a spot: of a picture, or of the change while it runs.

import { Crosshair, X } from "lucide-react";
import { useCall } from "../../../api/cache";
import type { Comment, ItemId } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { NoteField } from "../../../components/Fields";
import { RefusedInline } from "../../../components/Refused";
import { t } from "../../../text/language";
import { anchorKey, discardComment, setComment, useReview } from "../review";
import styles from "./Proof.module.css";

interface CommentProps {
  draft: string;
  comment: Comment;
  label: string;
  isNew: boolean;
}

export function SpotComment({ draft, comment, label, isNew }: CommentProps) {
  const remove = () => discardComment(draft, comment);
  return (
    <div className={styles.comment}>
      <NoteField
        autoFocus={isNew}
        label={label}
        placeholder={t("What should change here? It is sent with Ask for changes.")}
        value={comment.text}
        onChange={(text) => setComment(draft, comment, text)}
        onKeyDown={({ key }) => key === "Escape" && !comment.text && remove()}
      />
      <Button variant="quiet" icon={X} aria-label={t("Remove the comment")} onPress={remove} />
    </div>
  );
}

export function LivePointing({ item, draft }: { item: ItemId; draft: string }) {
  const point = useCall("preview/point", (comment) => comment && setComment(draft, comment));
  const key = point.data && anchorKey(point.data);
  const comment = useReview(draft, ({ comments }) => comments.find((own) => anchorKey(own) === key));
  return (
    <div className={styles.pointing}>
      {comment && (
        <SpotComment
          isNew
          draft={draft}
          comment={comment}
          label={t("What should change at the spot on {address}?", { address: comment.path })}
        />
      )}
      <div>
        <Button icon={Crosshair} isPending={point.isPending} onPress={() => point.mutate({ item })}>
          {t("Point at something")}
        </Button>
      </div>
      {point.error && <RefusedInline error={point.error} />}
    </div>
  );
}
