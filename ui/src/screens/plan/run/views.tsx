// The ways to look at a run other than by its tasks' diagram. The plan offers them beside its own.

import { useQuery } from "@tanstack/react-query";
import { read } from "../../../api/cache";
import type { RunView, TaskId } from "../../../api/protocol";
import { ShipButton } from "../../../features/ship/ShipButton";
import { useShipment } from "../../../features/ship/Shipping";
import { t } from "../../../text/language";
import { Receipts } from "./Receipts";
import { Report } from "./Report";
import { Rounds } from "./Rounds";
import { RunTrial } from "./RunTrial";
import { Timeline } from "./Timeline";
import { WatchCommand } from "./WatchCommand";

export type RunViewName = "timeline" | "receipts" | "report" | "rounds" | "trial";

function useTrail(run: RunView | undefined) {
  return useQuery({ ...read("trail/read", { run: run?.summary.id ?? "" }), enabled: run !== undefined }).data;
}

export function useRunViews(run: RunView | undefined): Partial<Record<RunViewName, string>> {
  const trail = useTrail(run);
  if (!run) return {};
  return {
    timeline: t("Timeline"),
    receipts: t("What was shared"),
    report: t("Report"),
    ...(trail && { rounds: t("Rounds") }),
    ...(run.summary.trial && { trial: t("Trial") }),
  };
}

interface Props {
  run: RunView;
  view: RunViewName;
  selected?: TaskId;
  onSelect: (task: TaskId) => void;
}

export function RunPage({ run, view, selected, onSelect }: Props) {
  const trail = useTrail(run);
  const { id, trial, branch } = run.summary;
  switch (view) {
    case "timeline":
      return <Timeline tasks={run.tasks} selected={selected} onSelect={onSelect} />;
    case "receipts":
      return <Receipts run={id} />;
    case "report":
      return <Report run={id} />;
    case "rounds":
      return trail && <Rounds trail={trail} views={run.tasks} />;
    case "trial":
      return trial && <RunTrial trial={trial} branch={branch} />;
  }
}

/** What can follow a run that has landed something. */
export function NextSteps({ run: { summary, tasks } }: { run: RunView }) {
  const isShipment = useShipment(summary.project, summary.id).data !== null;
  return (
    tasks.some(({ commit }) => commit) && (
      <>
        <WatchCommand run={summary} />
        {!isShipment && summary.ended_at !== null && (
          <ShipButton project={summary.project} run={summary.id} />
        )}
      </>
    )
  );
}
