// The foot of the window: the current project's run at a glance and its git chores, from every screen.

import { useQuery } from "@tanstack/react-query";
import { ChevronUp, GitBranch } from "lucide-react";
import { Button, MenuTrigger } from "react-aria-components";
import { read } from "../api/cache";
import { useActiveRun, useHasBackgroundJob } from "../api/lists";
import type { Project } from "../api/protocol";
import { PopupMenu } from "../components/Overlay";
import { RunProgress } from "../components/RunProgress";
import { Status } from "../components/Status";
import { runLook } from "../components/states";
import { ChoreItems } from "../features/git/ChoreItems";
import { go, placeOf } from "../state/navigation";
import { estimate } from "../text/format";
import { t } from "../text/language";
import { JustDiscarded } from "./DiscardedTyping";
import styles from "./StatusBar.module.css";

export function StatusBar({ project }: { project: Project }) {
  const run = useActiveRun(project.id);
  const hasBackgroundJob = useHasBackgroundJob(project.id);
  const branch = useQuery(read("project/read", { project: project.id })).data?.branch;
  return (
    <footer className={styles.bar}>
      {run ? (
        <Button className={styles.part} onPress={() => go(placeOf(run))}>
          <Status {...runLook(run)} />
          <RunProgress run={run} />
          {run.minutes_left !== null && (
            <span>{t("about {time} left", { time: estimate(run.minutes_left) })}</span>
          )}
        </Button>
      ) : (
        <span className={styles.part}>
          {hasBackgroundJob ? t("A job is running") : t("Nothing is running")}
        </span>
      )}
      <span className={styles.gap} />
      <JustDiscarded />
      {project.sample && (
        <span className={`${styles.part} ${styles.remark}`}>
          <span className="truncate">{t("Sample project with scripted agents")}</span>
        </span>
      )}
      <MenuTrigger>
        <Button className={styles.part} aria-label={branch ? t("Branch: {branch}", { branch }) : undefined}>
          <GitBranch />
          <span className="truncate">{branch === null ? t("No branch") : branch}</span>
          <ChevronUp />
        </Button>
        <PopupMenu>
          <ChoreItems project={project.id} />
        </PopupMenu>
      </MenuTrigger>
    </footer>
  );
}
