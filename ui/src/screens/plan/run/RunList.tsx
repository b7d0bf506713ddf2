// The project's runs, newest first.

import { useQuery } from "@tanstack/react-query";
import { Workflow } from "lucide-react";
import { useState } from "react";
import { read } from "../../../api/cache";
import type { Project, RunId, RunSummary } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Placeholder } from "../../../components/Placeholder";
import { Loaded } from "../../../components/Refused";
import { RunProgress } from "../../../components/RunProgress";
import { Status } from "../../../components/Status";
import { runLook } from "../../../components/states";
import { VirtualList } from "../../../components/VirtualList";
import { ShipButton } from "../../../features/ship/ShipButton";
import { go, placeOf } from "../../../state/navigation";
import { dateAndTime, duration } from "../../../text/format";
import { t } from "../../../text/language";
import { PlanFrame } from "../PlanFrame";
import styles from "./RunList.module.css";

export function RunList({ project }: { project: Project }) {
  const query = useQuery(read("run/list", { project: project.id }));
  return (
    <PlanFrame project={project} name={t("History")} actions={<ShipButton project={project.id} />}>
      <Loaded query={query}>{(runs) => (runs.length === 0 ? <NoRuns /> : <Runs runs={runs} />)}</Loaded>
    </PlanFrame>
  );
}

function NoRuns() {
  const action = <Button onPress={() => go({ screen: "plan" })}>{t("Open the plan")}</Button>;
  return (
    <Placeholder icon={Workflow} title={t("No runs yet")} action={action}>
      <p className="muted">{t("Each time that agents work on this project, it is listed here.")}</p>
    </Placeholder>
  );
}

function Runs({ runs }: { runs: RunSummary[] }) {
  const [current, setCurrent] = useState<RunId>();
  return (
    <VirtualList
      main
      label={t("Runs")}
      rows={runs}
      rowKey={(run) => run.id}
      rowHeight={40}
      heading={(run) => (run.ended_at === null ? t("Under way") : t("Ended"))}
      current={current}
      onMove={(run) => setCurrent(run.id)}
      onOpen={(run) => go(placeOf(run))}
    >
      {(run) => (
        <div className={styles.row}>
          <Status {...runLook(run)} />
          <span className="truncate">
            {dateAndTime(run.started_at)}
            <span className={styles.plan}>
              {t("{plan} on {branch}", { plan: run.plan, branch: run.branch })}
            </span>
          </span>
          <RunProgress run={run} />
          <span className={styles.took}>
            {run.ended_at !== null && duration(run.ended_at - run.started_at)}
          </span>
        </div>
      )}
    </VirtualList>
  );
}
