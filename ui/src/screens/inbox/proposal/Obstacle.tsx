// Why a change did not land or was not undone, and the ways past that.

import { useState } from "react";
import type { Failure, ItemId } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { FailureNote } from "../../../components/FailureNote";
import { Confirm, FormDialog } from "../../../components/Overlay";
import { type KeyOf, t, worded } from "../../../text/language";
import { MessageField } from "./CommitMessage";
import { InTheWay } from "./InTheWay";
import styles from "./Obstacle.module.css";

const WORDINGS = worded(() => ({
  land: {
    title: t("It did not land"),
    skip: t("Land without hooks…"),
    question: t("Land it without your commit hooks?"),
    yes: t("Land without hooks"),
  },
  undo: {
    title: t("It was not undone"),
    skip: t("Undo without hooks…"),
    question: t("Undo it without your commit hooks?"),
    yes: t("Undo without hooks"),
  },
}));

interface Props {
  of: KeyOf<typeof WORDINGS>;
  failure: Failure;
  /** The change that is to land. */
  item?: ItemId;
  /** Where a commit message that the person types is kept. */
  draft: string;
  proposed?: string;
  onRetry: () => void;
  onSkipHooks: () => void;
  onTellBuilder?: () => void;
}

export function Obstacle(props: Props) {
  const { of, failure, onRetry } = props;
  if (failure.code === "hook_failed") return <HookRefusal {...props} />;
  const again = <Button onPress={() => onRetry()}>{t("Run the checks again")}</Button>;
  const note = (
    <FailureNote
      title={WORDINGS()[of].title}
      failure={failure}
      action={failure.code === "flaky" ? again : undefined}
      onMended={onRetry}
    />
  );
  if (failure.code !== "local_edits" || !props.item) return note;
  return (
    <InTheWay item={props.item} onCleared={onRetry}>
      {note}
    </InTheWay>
  );
}

function HookRefusal({ of, failure, draft, proposed, onRetry, onSkipHooks, onTellBuilder }: Props) {
  const [asking, setAsking] = useState<"message" | "skip">();
  const words = WORDINGS()[of];
  const close = () => setAsking(undefined);
  const retry = () => {
    close();
    onRetry();
  };
  const output = (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
    <section className={`${styles.output} prose`} aria-label={t("What the hook said")} tabIndex={0}>
      {failure.message}
    </section>
  );
  return (
    <Callout tone="bad" title={words.title}>
      {output}
      <div className={styles.ways}>
        <Button onPress={() => setAsking("message")}>{t("Edit the message")}</Button>
        {onTellBuilder && <Button onPress={onTellBuilder}>{t("Send it to the builder")}</Button>}
        <Button onPress={() => setAsking("skip")}>{words.skip}</Button>
      </div>
      {asking === "message" && (
        <FormDialog
          label={t("Edit the commit message")}
          submit={t("Try again")}
          onSubmit={retry}
          onClose={close}
        >
          <div className="muted">{output}</div>
          <MessageField draft={draft} proposed={proposed} />
        </FormDialog>
      )}
      {asking === "skip" && (
        <Confirm
          label={words.question}
          yes={words.yes}
          no={t("Not now")}
          onConfirm={onSkipHooks}
          onClose={close}
        >
          {t(
            "Whatever the hooks would have caught gets through. The commit records that you chose to skip them.",
          )}
        </Confirm>
      )}
    </Callout>
  );
}
