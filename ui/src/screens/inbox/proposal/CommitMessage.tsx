// The message that a change is committed with. What the person types in its place is kept as a draft.

import { GitCommitHorizontal } from "lucide-react";
import { useState } from "react";
import type { Item, Proposal } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Details } from "../../../components/Details";
import { NoteField } from "../../../components/Fields";
import { Row } from "../../../components/Rows";
import { Tag } from "../../../components/Status";
import { t } from "../../../text/language";
import { discardMessage, draftKey, setMessage, useReview } from "../review";

export function CommitMessage({ item, proposal: { message, state } }: { item: Item; proposal: Proposal }) {
  const draft = draftKey(item);
  const undecided = state.type === "open" || state.type === "landing";
  const typed = useReview(draft, (draft) => (undecided && draft.message?.trim() ? draft.message : undefined));
  const [editing, setEditing] = useState(false);
  const editable = state.type === "open";
  // Otherwise the field would come back, and take the keyboard, when a landing fails.
  if (editing && !editable) setEditing(false);
  const [subject, ...rest] = (typed ?? message).trim().split("\n");
  const body = rest.join("\n").trim();
  const toggle = (
    <Button
      variant="quiet"
      aria-expanded={editing}
      aria-label={editing ? undefined : t("Edit the commit message")}
      onPress={() => setEditing(!editing)}
    >
      {editing ? t("Done|editing") : t("Edit")}
    </Button>
  );
  return (
    <Row
      icon={GitCommitHorizontal}
      title={t("Commit message")}
      detail={
        <>
          {!editing && <span className="prose">{subject}</span>}
          {typed !== undefined && <Tag>{t("Edited by you")}</Tag>}
        </>
      }
      aside={editable && toggle}
    >
      {editing ? (
        <MessageField draft={draft} proposed={message} />
      ) : (
        body && (
          <Details label={t("The rest of the message")}>
            <p className="prose">{body}</p>
          </Details>
        )
      )}
    </Row>
  );
}

/** An undo proposes no message: left empty, it gets the usual one. */
export function MessageField({ draft, proposed = "" }: { draft: string; proposed?: string }) {
  const typed = useReview(draft, ({ message }) => message);
  return (
    <>
      <NoteField
        autoFocus
        label={t("Commit message")}
        placeholder={proposed || t("Leave it empty for the usual message")}
        value={typed ?? proposed}
        onChange={(text) => setMessage(draft, text === proposed ? undefined : text)}
      />
      {typed !== undefined && proposed && (
        <div>
          <Button onPress={() => discardMessage(draft)}>{t("Use the proposed message")}</Button>
        </div>
      )}
    </>
  );
}
