// One run, live: its tasks as a diagram or on a timeline, and the selected task beside them.

import { useQuery } from "@tanstack/react-query";
import { ChevronRight, Pause, Play } from "lucide-react";
import { useState } from "react";
import { lastError, read, useCall } from "../../api/cache";
import { liveRun } from "../../api/events";
import type { RunId, RunView, TaskId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { useKey } from "../../components/keys";
import { Confirm } from "../../components/Overlay";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Notices, Screen } from "../../components/Screen";
import { Segments } from "../../components/Segments";
import { Status } from "../../components/Status";
import { runLook } from "../../components/states";
import { ShipButton } from "../../features/ship/ShipButton";
import { Shipping, useShipment } from "../../features/ship/Shipping";
import { Repository } from "../../state/chores";
import { go, goToRun } from "../../state/navigation";
import { dateAndTime } from "../../text/format";
import { type KeyOf, plural, t, worded } from "../../text/language";
import { PendingQuestion } from "./PendingQuestion";
import { Receipts } from "./Receipts";
import { Report } from "./Report";
import { Rounds } from "./Rounds";
import { RunDiagram } from "./RunDiagram";
import styles from "./RunScreen.module.css";
import { RunTrial, TrialStatus } from "./RunTrial";
import { TaskPanel } from "./TaskPanel";
import { Timeline } from "./Timeline";
import { WatchCommand } from "./WatchCommand";

const VIEWS = worded(() => ({
  diagram: t("Diagram"),
  timeline: t("Timeline"),
  receipts: t("What was shared"),
  report: t("Report"),
}));

const TRIAL_QUESTIONS = ["trial.failed", "host.requested", "commands.proposed"];

export function RunScreen({ run, task, report }: { run: RunId; task?: TaskId; report?: boolean }) {
  return (
    <Loaded query={useQuery(liveRun(run))}>
      {(view) => <Run run={view} selected={task} report={report} />}
    </Loaded>
  );
}

interface Props {
  run: RunView;
  selected?: TaskId;
  /** Opens on the report. */
  report?: boolean;
}

function Run({ run: { summary, tasks, warnings }, selected, report }: Props) {
  const [view, setView] = useState<KeyOf<typeof VIEWS> | "rounds" | "trial">(report ? "report" : "diagram");
  const [confirming, setConfirming] = useState(false);
  const [stop, resume, cancel] = [useCall("run/stop"), useCall("run/resume"), useCall("run/cancel")];
  const error = lastError(stop, resume, cancel);
  const { id: run, trial } = summary;
  const trail = useQuery(read("trail/read", { run })).data;
  const landed = tasks.some(({ commit }) => commit);
  const shippable = useShipment(summary.project, run).data === null && landed && summary.ended_at !== null;
  const select = (task?: TaskId) => go({ screen: "runs", run, task });
  useKey("Escape", () => select(undefined), selected !== undefined);

  const task =
    view === "diagram" || view === "timeline" ? tasks.find(({ id }) => id === selected) : undefined;
  const proposed = tasks.filter(({ state, item }) => state === "proposed" && item);
  const views = { ...VIEWS(), ...(trail && { rounds: t("Rounds") }), ...(trial && { trial: t("Trial") }) };
  const View = view === "diagram" ? RunDiagram : Timeline;

  const title = (
    <>
      <span className={styles.crumb}>
        <Button variant="quiet" aria-label={t("All runs")} onPress={() => go({ screen: "runs" })}>
          {t("Runs")}
        </Button>
        <ChevronRight className="muted" />
      </span>
      {dateAndTime(summary.started_at)}
    </>
  );
  // What comes and goes stands first, so that nothing moves under the pointer.
  const actions = (
    <>
      {proposed.length > 0 && (
        <Button
          variant="primary"
          onPress={() => go({ screen: "inbox", item: proposed[0]?.item ?? undefined })}
        >
          {plural(proposed.length, "Review {count} change", "Review {count} changes")}
        </Button>
      )}
      {landed && <WatchCommand run={summary} />}
      {shippable && <ShipButton project={summary.project} run={run} />}
      {summary.ended_at === null && (
        <>
          {summary.stopped ? (
            <Button icon={Play} isPending={resume.isPending} onPress={() => resume.mutate({ run })}>
              {t("Resume")}
            </Button>
          ) : (
            <Button icon={Pause} isPending={stop.isPending} onPress={() => stop.mutate({ run })}>
              {t("Stop")}
            </Button>
          )}
          <Button isPending={cancel.isPending} onPress={() => setConfirming(true)}>
            {t("Cancel")}
          </Button>
        </>
      )}
    </>
  );
  return (
    <Screen title={title} detail={<Status {...runLook(summary)} />} actions={actions}>
      <Notices>
        {error && <RefusedInline error={error} />}
        <Shipping project={summary.project} run={run} />
        {warnings.map((warning) => (
          <Callout key={warning} tone="warn" title={t("A setting was passed over")}>
            {warning}
          </Callout>
        ))}
        {summary.stopped && (
          <Callout tone="plain" title={t("You stopped this run")}>
            {t("Each task finishes the step that it is on. Nothing more starts or lands until you resume.")}
          </Callout>
        )}
        {trail?.ending && !summary.stopped && (
          <Callout tone="plain" title={t("No more tasks are picked")}>
            {trail.ending.reason}
          </Callout>
        )}
        <PendingQuestion run={run} types={trail ? undefined : TRIAL_QUESTIONS} />
        {summary.consent && (
          <Callout
            tone="warn"
            title={t("This run waits for your consent")}
            action={<Button onPress={() => goToRun(summary)}>{t("See what it asks")}</Button>}
          >
            {t("Nothing more starts until you have agreed.")}
          </Callout>
        )}
      </Notices>
      <div className={styles.body}>
        <div className={styles.view}>
          <div className={styles.views}>
            <Segments
              label={t("Show as")}
              choices={views as Record<typeof view, string>}
              value={view}
              onChange={setView}
            />
            {trial && !task && <TrialStatus trial={trial} />}
          </div>
          {view === "receipts" ? (
            <Receipts run={run} />
          ) : view === "rounds" ? (
            trail && <Rounds trail={trail} views={tasks} />
          ) : view === "trial" && trial ? (
            <RunTrial trial={trial} branch={summary.branch} />
          ) : view === "report" ? (
            <Report run={run} />
          ) : (
            <View tasks={tasks} selected={selected} onSelect={select} />
          )}
        </div>
        <Repository value={{ project: summary.project, branch: summary.branch }}>
          {task && <TaskPanel key={task.id} run={summary} task={task} onClose={() => select(undefined)} />}
        </Repository>
      </div>
      {confirming && (
        <Confirm
          label={t("Cancel this run?")}
          yes={t("Cancel the run")}
          no={t("Keep running")}
          onConfirm={() => cancel.mutate({ run })}
          onClose={() => setConfirming(false)}
        >
          {t(
            "Its agents stop now, and their unfinished work is dropped. Finished changes stay in the Inbox.",
          )}
        </Confirm>
      )}
    </Screen>
  );
}
