// The project's long commands, the running ones first, and the one that is chosen.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Plus, SquareTerminal } from "lucide-react";
import { useEffect, useState } from "react";
import { read } from "../../api/cache";
import type { BackgroundJobId, BackgroundJobSpec, BackgroundJobView, Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { ListAndDetail } from "../../components/ListAndDetail";
import { Placeholder } from "../../components/Placeholder";
import { Loaded } from "../../components/Refused";
import { Screen } from "../../components/Screen";
import { VirtualList } from "../../components/VirtualList";
import { backgroundJobLook } from "../../features/background-jobs/looks";
import { NewBackgroundJob } from "../../features/background-jobs/NewBackgroundJob";
import { go } from "../../state/navigation";
import { when } from "../../text/format";
import { t } from "../../text/language";
import { BackgroundJob } from "./BackgroundJob";
import styles from "./BackgroundJobsScreen.module.css";

const PAGE = 100;

const show = ({ id }: BackgroundJobView) => go({ screen: "background-jobs", id });

export function BackgroundJobsScreen({ project, current }: { project: Project; current?: BackgroundJobId }) {
  const [limit, setLimit] = useState(PAGE);
  const [draft, setDraft] = useState<Partial<BackgroundJobSpec>>();
  const list = read("workload/list", { project: project.id, limit });
  const query = useQuery({ ...list, placeholderData: keepPreviousData });

  const first = current === undefined ? query.data?.[0] : undefined;
  useEffect(() => {
    if (first) show(first);
  }, [first]);

  const view = (backgroundJobs: BackgroundJobView[]) =>
    backgroundJobs.length === 0 ? (
      <Screen title={t("Background jobs")}>
        <NoJobs onStart={() => setDraft({})} />
      </Screen>
    ) : (
      <ListAndDetail
        list={
          <Screen
            title={t("Background jobs")}
            actions={
              <Button icon={Plus} onPress={() => setDraft({})}>
                {t("New job")}
              </Button>
            }
          >
            <VirtualList
              main
              label={t("Background jobs")}
              rows={backgroundJobs}
              rowKey={({ id }) => id}
              rowHeight={56}
              heading={({ state }) => (state === "running" ? t("Running") : t("Ended"))}
              current={current}
              onMove={show}
              onEnd={() => backgroundJobs.length === limit && setLimit(limit + PAGE)}
            >
              {(row) => <Row backgroundJob={row} />}
            </VirtualList>
          </Screen>
        }
      >
        {current && <BackgroundJob key={current} id={current} onChange={setDraft} />}
      </ListAndDetail>
    );
  return (
    <>
      <Loaded query={query}>{view}</Loaded>
      {draft && <NewBackgroundJob project={project} from={draft} onClose={() => setDraft(undefined)} />}
    </>
  );
}

function NoJobs({ onStart }: { onStart: () => void }) {
  const action = (
    <Button variant="primary" onPress={onStart}>
      {t("New job")}
    </Button>
  );
  return (
    <Placeholder icon={SquareTerminal} title={t("No jobs yet")} action={action}>
      <p className="muted">
        {t(
          "Start a long command, such as a build or a training run, and walk away. You are told when it ends or stalls.",
        )}
      </p>
    </Placeholder>
  );
}

function Row({ backgroundJob }: { backgroundJob: BackgroundJobView }) {
  const { icon: Icon, tone, label } = backgroundJobLook(backgroundJob);
  return (
    <div className={styles.row}>
      <Icon data-tone={tone} />
      <span className={`${styles.title} truncate`} title={backgroundJob.spec.goal}>
        {backgroundJob.spec.goal}
      </span>
      <span className={`${styles.line} truncate muted small`}>{label}</span>
      <span className="muted small">{when(backgroundJob.started_at)}</span>
    </div>
  );
}
