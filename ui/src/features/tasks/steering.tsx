// Steering one task. The daemon says which actions are possible; these are their buttons.

import { useMutation } from "@tanstack/react-query";
import { ChevronDown, Pause, Play, RotateCcw } from "lucide-react";
import { useState } from "react";
import { MenuTrigger } from "react-aria-components";
import { call, isShown, useCall } from "../../api/cache";
import type { RunSummary, RunView, TaskAction, TaskView, WorkerId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { TextField } from "../../components/Fields";
import { Confirm, FormDialog, PopupMenu } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { useDraft } from "../../state/drafts";
import { go, unlessMoved } from "../../state/navigation";
import { t } from "../../text/language";
import { AlsoGive } from "./AlsoGive";
import { Builders } from "./Builders";

type Order =
  { action: "stop" | "resume" | "cancel" | "finish" } | { action: "retry"; worker: WorkerId | null };

/** `onMoved` is called when the task has been set going again. */
export function useSteering(run: RunSummary | undefined, task: TaskView | undefined, onMoved?: () => void) {
  const [asking, setAsking] = useState<"cancel" | "waive" | "finish">();
  const target = { run: run?.id ?? "", task: task?.id ?? "" };
  const steer = useMutation({
    mutationFn: (order: Order) =>
      order.action === "retry"
        ? call("task/retry", { ...target, worker: order.worker })
        : call(`task/${order.action}`, target),
  });
  const can = (action: TaskAction) => task?.actions.includes(action);
  const busy = (action: Order["action"]) => steer.isPending && steer.variables.action === action;
  const retry = (worker: WorkerId | null = null) =>
    steer.mutate({ action: "retry", worker }, { onSuccess: onMoved });
  const close = () => setAsking(undefined);
  // Another attempt would meet the same failure, so the waiver comes first.
  const branchAtFault = can("waive") && task?.failure?.code === "already_failing";

  const usual = (
    <>
      {can("stop") && (
        <Button icon={Pause} isPending={busy("stop")} onPress={() => steer.mutate({ action: "stop" })}>
          {t("Stop task")}
        </Button>
      )}
      {can("resume") && (
        <Button icon={Play} isPending={busy("resume")} onPress={() => steer.mutate({ action: "resume" })}>
          {t("Resume task")}
        </Button>
      )}
      {can("retry") && (
        <Button icon={RotateCcw} isPending={busy("retry")} onPress={() => retry()}>
          {t("Try again")}
        </Button>
      )}
      {can("cancel") && (
        <Button isPending={busy("cancel")} onPress={() => setAsking("cancel")}>
          {t("Cancel task")}
        </Button>
      )}
      {asking === "cancel" && (
        <Confirm
          label={t("Cancel this task?")}
          yes={t("Cancel the task")}
          no={t("Keep it")}
          onConfirm={() => steer.mutate({ action: "cancel" })}
          onClose={close}
        >
          {t("Its agent stops now, and tasks that build on it wait. You can try it again later.")}
        </Confirm>
      )}
    </>
  );
  const otherWays = (
    <>
      {run && can("retry") && (
        <MenuTrigger>
          <Button>
            {t("Try again with")} <ChevronDown />
          </Button>
          <PopupMenu>
            <Builders project={run.project} last={task?.builder?.worker} onChoose={retry} />
          </PopupMenu>
        </MenuTrigger>
      )}
      <AlsoGive run={run} task={task} />
      {can("waive") && (
        <Button variant={branchAtFault ? "primary" : "plain"} onPress={() => setAsking("waive")}>
          {t("Let it through…")}
        </Button>
      )}
      {can("mark_done") && (
        <Button isPending={busy("finish")} onPress={() => setAsking("finish")}>
          {t("Mark done")}
        </Button>
      )}
      {asking === "finish" && (
        <Confirm
          label={t("Did you do this task yourself?")}
          yes={t("Mark it done")}
          no={t("Not yet")}
          onConfirm={() => steer.mutate({ action: "finish" }, { onSuccess: onMoved })}
          onClose={close}
        >
          {t(
            "Nothing of the agent's work lands, and the task counts as not verified. Tasks that build on it start.",
          )}
        </Confirm>
      )}
      {asking === "waive" && (
        <Waive
          target={target}
          usual={branchAtFault ? t("The check fails without this change too") : ""}
          onClose={close}
        />
      )}
    </>
  );
  return { usual, otherWays, retry, branchAtFault, error: steer.error };
}

interface AskingProps {
  target: { run: string; task: string };
  onClose: () => void;
}

function Waive({ target, usual, onClose }: AskingProps & { usual: string }) {
  const draft = useDraft(`waiver ${target.run} ${target.task}`, { reason: usual });
  const { reason } = draft.value;
  const waive = useCall("task/waive", () => [draft.clear(), onClose()]);
  const show = ({ tasks }: RunView) =>
    go({ screen: "inbox", item: tasks.find(({ id }) => id === target.task)?.item ?? undefined });
  // The event can settle the problem, and so close this dialog, before the reply comes.
  const submit = () => waive.mutateAsync({ ...target, reason }).then(unlessMoved(show), isShown);
  return (
    <FormDialog
      label={t("Let it through as it is?")}
      submit={t("Let it through")}
      isDisabled={!reason.trim()}
      draft={draft}
      isPending={waive.isPending}
      onSubmit={submit}
      onClose={onClose}
    >
      <p className="muted">
        {t(
          "Its last version comes to the Inbox for your approval, marked as not verified. Your reason is kept with it.",
        )}
      </p>
      <TextField autoFocus label={t("Why may it go ahead?")} {...draft.field("reason")} />
      {waive.error && <RefusedInline error={waive.error} />}
    </FormDialog>
  );
}
