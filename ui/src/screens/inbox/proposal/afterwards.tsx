// The foot of a proposal that has been decided: the way to take that back, or to its next version.

import { RotateCcw, Undo2 } from "lucide-react";
import { useEffect, useState } from "react";
import { useCall } from "../../../api/cache";
import type { Item, Proposal } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { FormDialog } from "../../../components/Overlay";
import { Status } from "../../../components/Status";
import { taskLook } from "../../../components/states";
import { ListWell } from "../../../components/Well";
import { go, goToRun, unlessMoved } from "../../../state/navigation";
import { useRunOptions } from "../../../state/runOptions";
import { taskNumber } from "../../../text/format";
import { plural, t } from "../../../text/language";
import { announce, awaitReturn, useLastDecision } from "../decision";
import { useOrigin } from "../ItemPane";
import { commitChoices, setMessage, undoDraftKey } from "../review";
import { Obstacle } from "./Obstacle";

export function useAfterwards(item: Item, { state, dependants, is_final }: Proposal) {
  const { task } = useOrigin(item);
  const { decided, awaited } = useLastDecision();
  const [confirming, setConfirming] = useState<{ skipHooks: boolean }>();
  const draft = undoDraftKey(item);
  const undo = useCall("item/undo", () => setMessage(draft, undefined));
  const ack = useCall("item/ack");
  const options = useRunOptions(item.project);
  const follow = unlessMoved(goToRun);
  const evaluate = useCall("contract/evaluate", ({ summary }) => {
    ack.mutate({ item: item.id });
    follow(summary);
  });
  const takeBack = (skipHooks = false) =>
    undo.mutate(
      { item: item.id, with_dependants: dependants.length > 0, commit: commitChoices(draft, skipHooks) },
      { onSuccess: () => (state.type === "landed" ? announce() : awaitReturn(item.id)) },
    );
  // While the last decision is on offer, the key is its own.
  const shortcut = decided?.items.length ? undefined : "z";

  const newer = task?.item && task.item !== item.id ? task.item : undefined;
  useEffect(() => {
    if (!newer || awaited !== item.id) return;
    awaitReturn();
    go({ screen: "inbox", item: newer });
  }, [newer, awaited, item.id]);

  if (newer) {
    return {
      actions: (
        <Button onPress={() => go({ screen: "inbox", item: newer })}>{t("Show the latest version")}</Button>
      ),
    };
  }
  if (state.type === "built") {
    const start = () =>
      evaluate.mutate({
        project: item.project,
        task: item.task,
        commits: null,
        options: { ...options, tasks: null, reviewer_only: false },
        environment: {},
      });
    return {
      error: evaluate.error,
      actions: (
        <Button variant="primary" isPending={evaluate.isPending} onPress={start}>
          {t("Have it reviewed")}
        </Button>
      ),
    };
  }
  if (state.type === "reviewed" && item.open) {
    return {
      error: ack.error,
      actions: (
        <Button isPending={ack.isPending} onPress={() => ack.mutate({ item: item.id })}>
          {t("Mark as read")}
        </Button>
      ),
    };
  }
  if (is_final) return {};
  if (state.type === "landed" || state.type === "undoing") {
    const undoing = undo.isPending || state.type === "undoing";
    const obstacle = state.type === "landed" && !undoing && state.obstacle;
    const start = (skipHooks: boolean) =>
      dependants.length > 0 ? setConfirming({ skipHooks }) : takeBack(skipHooks);
    const press = () => start(false);
    const confirm = () => {
      setConfirming(undefined);
      takeBack(confirming?.skipHooks);
    };
    return {
      error: obstacle && undo.error?.message === obstacle.message ? null : undo.error,
      notice: obstacle && (
        <Obstacle
          of="undo"
          failure={obstacle}
          draft={draft}
          onRetry={press}
          onSkipHooks={() => start(true)}
        />
      ),
      note: undoing ? t("Undoing…") : t("Undo takes it out again and reopens the task."),
      actions: (
        <>
          <Button icon={Undo2} shortcut={shortcut} isPending={undoing} onPress={press}>
            {t("Undo")}
          </Button>
          {confirming && (
            <FormDialog
              label={t("Undo what builds on it too?")}
              submit={plural(dependants.length + 1, "Undo {count} change", "Undo {count} changes")}
              onSubmit={confirm}
              onClose={() => setConfirming(undefined)}
            >
              <p className="muted">{t("These landed on top of it, and cannot stay without it.")}</p>
              <ListWell label={t("Built on it")} rows={dependants} rowKey={({ item }) => item}>
                {({ task, title }) => (
                  <span className="truncate">
                    {t("Task {task}: {title}", { task: taskNumber(task), title })}
                  </span>
                )}
              </ListWell>
            </FormDialog>
          )}
        </>
      ),
    };
  }
  if (state.type === "withdrawn" && task) {
    const show = () => go({ screen: "runs", run: item.run ?? undefined, task: task.id }, item.project);
    return {
      note: (
        <>
          <Status {...taskLook(task)} /> <p>{task.failure?.message ?? task.waiting}</p>
        </>
      ),
      actions: <Button onPress={show}>{t("Follow its task")}</Button>,
    };
  }
  if (state.type !== "rejected" && state.type !== "undone") return {};
  const halted = task?.actions.includes("retry");
  // A cancelled run brings nothing back.
  if (!task || (!halted && task.state === "rejected")) return {};
  return {
    error: undo.error,
    note: halted
      ? t("It is kept, and can come back for a new decision.")
      : (task.waiting ?? t("It is on its way back.")),
    actions: (
      <Button icon={RotateCcw} isDisabled={!halted} isPending={undo.isPending} onPress={() => takeBack()}>
        {t("Bring it back")}
      </Button>
    ),
  };
}
