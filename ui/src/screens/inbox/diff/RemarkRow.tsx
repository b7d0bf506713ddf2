// What stands under a line of the diff: a reviewer's finding, or a comment that the person is writing.

import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { create } from "zustand";
import { Button } from "../../../components/Button";
import { NoteField } from "../../../components/Fields";
import { FindingLine } from "../../../components/FindingLine";
import { t } from "../../../text/language";
import { type Anchor, anchorKey, discardComment, setComment, useReview } from "../review";
import styles from "./RemarkRow.module.css";
import type { Remark } from "./rows";

/** The comment that was just asked for. It takes focus then, and not each time that it scrolls into view. */
const useAskedFor = create<{ comment?: string }>(() => ({}));

export function beginComment(draft: string, anchor: Anchor) {
  setComment(draft, anchor);
  useAskedFor.setState({ comment: anchorKey(anchor) });
}

/** `adrift`: its line is not among those shown. */
export function RemarkRow({ remark, adrift, draft }: { remark: Remark; adrift: boolean; draft: string }) {
  const { finding, reviewer, ...anchor } = remark;
  return (
    <div className={styles.remark}>
      {adrift && anchor.line > 0 && <span className="muted">{t("Line {line}", { line: anchor.line })}</span>}
      {finding ? (
        <FindingLine finding={finding}>
          <span className="muted">— {reviewer}</span>
        </FindingLine>
      ) : (
        <CommentField anchor={anchor} draft={draft} />
      )}
    </div>
  );
}

function CommentField({ anchor, draft }: { anchor: Anchor; draft: string }) {
  const key = anchorKey(anchor);
  const text = useReview(
    draft,
    ({ comments }) => comments.find((comment) => anchorKey(comment) === key)?.text ?? "",
  );
  const remove = () => discardComment(draft, anchor);
  const field = useRef<HTMLTextAreaElement>(null);
  const askedFor = useAskedFor(({ comment }) => comment === key);
  useEffect(() => {
    if (!askedFor) return;
    field.current?.focus();
    useAskedFor.setState({}, true);
  }, [askedFor]);
  return (
    <>
      <NoteField
        ref={field}
        label={t("Your comment on line {line}", { line: anchor.line })}
        placeholder={t("What should change here? It is sent with Ask for changes.")}
        value={text}
        onChange={(text) => setComment(draft, anchor, text)}
        onKeyDown={({ key }) => key === "Escape" && !text && remove()}
      />
      <Button variant="quiet" icon={X} aria-label={t("Remove the comment")} onPress={remove} />
    </>
  );
}
