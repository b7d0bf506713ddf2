// The one box for writing to a task. What is sent is a note, an answer or a request for changes, by how the
// task stands, and the button says which.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../../api/cache";
import type { RunId, TaskView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Checkbox, NoteField } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { t } from "../../text/language";
import styles from "./Conversation.module.css";
import { useNote } from "./note";

export function Composer({ run, task, isAsked }: { run: RunId; task: TaskView; isAsked: boolean }) {
  const note = useNote(run, task.id);
  const offered = task.state === "proposed" ? task.item : null;
  const isBlocked = task.state === "blocked";
  const [wantsToInterrupt, setWantsToInterrupt] = useState(false);
  const isAtWork = task.note_arrival !== "next_turn";
  const interrupt = isAtWork && wantsToInterrupt;
  const send = useMutation({
    mutationFn: async () => {
      if (offered) {
        await call("item/revise", { item: offered, note: note.text, comments: [] });
        return note.draft.clear();
      }
      await note.sending.mutateAsync(interrupt);
      setWantsToInterrupt(false);
      if (isBlocked) await call("task/retry", { run, task: task.id, worker: null });
    },
  });
  if (!offered && !task.actions.includes("note")) return null;

  const wording = () => {
    if (offered) return { button: t("Ask for changes"), outcome: t("The builder makes a new version.") };
    if (isBlocked)
      return { button: t("Send and try again"), outcome: t("The builder starts again with your note.") };
    if (isAsked)
      return { button: t("Send the answer"), outcome: t("This task waits for your answer. Others go on.") };
    const arrivals = {
      next_step: t("It is at work, and reads the note as soon as its present step ends."),
      after_turn: t("This agent cannot be reached while it works. It reads the note when its turn ends."),
      next_turn: t("It reads the note at its next turn, and takes one more turn for it if need be."),
    };
    const stops = t("It stops now, and goes on from its work so far with your note.");
    return { button: t("Send"), outcome: interrupt ? stops : arrivals[task.note_arrival] };
  };
  const { button, outcome } = wording();
  const submit = () => note.isEmpty || send.isPending || send.mutate();
  return (
    <div className={styles.composer}>
      {send.error && <RefusedInline error={send.error} />}
      <NoteField
        label={t("Your note")}
        placeholder={t("Write to the builder")}
        {...note.draft.field("text")}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit()}
      />
      {isAtWork && (
        <Checkbox isSelected={wantsToInterrupt} onChange={setWantsToInterrupt}>
          {t("Interrupt it now")}
        </Checkbox>
      )}
      <div className={styles.line}>
        <span className={`${styles.note} small`}>{outcome}</span>
        <Button isDisabled={note.isEmpty} isPending={send.isPending} onPress={submit}>
          {button}
        </Button>
      </div>
    </div>
  );
}
