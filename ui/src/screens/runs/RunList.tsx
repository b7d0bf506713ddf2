// The project's runs, newest first.

import { useQuery } from "@tanstack/react-query";
import { Workflow } from "lucide-react";
import { useState } from "react";
import { read } from "../../api/cache";
import type { Project, RunId, RunSummary } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Placeholder } from "../../components/Placeholder";
import { Loaded } from "../../components/Refused";
import { RunProgress } from "../../components/RunProgress";
import { Screen } from "../../components/Screen";
import { Status } from "../../components/Status";
import { runLook } from "../../components/states";
import { VirtualList } from "../../components/VirtualList";
import { ShipButton } from "../../features/ship/ShipButton";
import { go } from "../../state/navigation";
import { dateAndTime, duration } from "../../text/format";
import { t } from "../../text/language";
import styles from "./RunList.module.css";

export function RunList({ project }: { project: Project }) {
  const query = useQuery(read("run/list", { project: project.id }));
  return (
    <Screen title={t("Runs")} actions={<ShipButton project={project.id} />}>
      <Loaded query={query}>{(runs) => (runs.length === 0 ? <NoRuns /> : <Runs runs={runs} />)}</Loaded>
    </Screen>
  );
}

function NoRuns() {
  const action = <Button onPress={() => go({ screen: "plan" })}>{t("Open the plan")}</Button>;
  return (
    <Placeholder icon={Workflow} title={t("No runs yet")} action={action}>
      <p className="muted">{t("Press Run on the plan, and watch the agents work here.")}</p>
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
      onOpen={(run) => go({ screen: "runs", run: run.id })}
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
