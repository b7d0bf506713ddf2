// The project switcher and the way to each screen.

import {
  Check,
  ChevronsUpDown,
  CircleDot,
  CloudDownload,
  FlaskConical,
  Folder,
  FolderOpen,
  FolderPlus,
  Search,
} from "lucide-react";
import type { ReactNode } from "react";
import { Button, MenuTrigger, Separator } from "react-aria-components";
import { useActiveRun, useHasBackgroundJob, useOpenDecisions, useProjects } from "../api/lists";
import type { Project } from "../api/protocol";
import { MOD, useKey } from "../components/keys";
import { MenuItem, PopupMenu } from "../components/Overlay";
import { askToClone } from "../screens/first-run/CloneDialog";
import { askForNewProject } from "../screens/first-run/NewProject";
import { go, screenOf, useNavigation } from "../state/navigation";
import { chooseFolder, switchTo, trySample } from "../state/opening";
import { number } from "../text/format";
import { plural, t } from "../text/language";
import { type Destination, destinations } from "./destinations";
import styles from "./Sidebar.module.css";

export function Sidebar({ project, onCommands }: { project: Project; onCommands: () => void }) {
  const decisions = useOpenDecisions();
  const running = useActiveRun(project.id)?.state === "running";
  const hasBackgroundJob = useHasBackgroundJob(project.id);
  return (
    <nav className={styles.sidebar} aria-label={t("Screens")}>
      <ProjectSwitcher project={project} />
      {destinations().map((destination) => (
        <Link key={destination.label} destination={destination}>
          {destination.place.screen === "inbox" && decisions > 0 && (
            <span
              className={styles.badge}
              role="img"
              aria-label={plural(decisions, "{count} open decision", "{count} open decisions")}
            >
              {number(decisions)}
            </span>
          )}
          {destination.place.screen === "plan" && running && (
            <CircleDot
              className={styles.aside}
              data-tone="active"
              role="img"
              aria-label={t("A run is under way")}
            />
          )}
          {destination.place.screen === "background-jobs" && hasBackgroundJob && (
            <CircleDot
              className={styles.aside}
              data-tone="active"
              role="img"
              aria-label={t("A job is running")}
            />
          )}
        </Link>
      ))}
      <Button className={`${styles.link} ${styles.last}`} onPress={onCommands}>
        <Search />
        {t("Go to…")}
        <kbd className={styles.aside}>{MOD}K</kbd>
      </Button>
    </nav>
  );
}

function Link({ destination, children }: { destination: Destination; children: ReactNode }) {
  const { label, icon: Icon, key, place } = destination;
  const here = useNavigation((navigation) => screenOf(navigation.place) === place.screen);
  useKey(`$mod+${key}`, () => go(place));
  return (
    <Button className={styles.link} aria-current={here ? "page" : undefined} onPress={() => go(place)}>
      <Icon />
      <span>{label}</span>
      {children}
    </Button>
  );
}

function ProjectSwitcher({ project }: { project: Project }) {
  const projects = useProjects();
  const Icon = project.sample ? FlaskConical : Folder;
  return (
    <MenuTrigger>
      <Button
        className={`${styles.link} ${styles.project}`}
        aria-label={t("Project: {name}", { name: project.name })}
      >
        <Icon />
        <span className="truncate" title={project.name}>
          {project.name}
        </span>
        <ChevronsUpDown className={styles.aside} />
      </Button>
      <PopupMenu>
        {projects.map((other) => (
          <MenuItem
            key={other.id}
            icon={other.sample ? FlaskConical : Folder}
            label={other.name}
            aside={other.id === project.id && <Check role="img" aria-label={t("Current")} />}
            onAction={() => switchTo(other)}
          />
        ))}
        <Separator />
        <MenuItem icon={FolderOpen} label={t("Open a folder…")} aside={`${MOD}O`} onAction={chooseFolder} />
        <MenuItem icon={FolderPlus} label={t("Start a new project")} onAction={askForNewProject} />
        <MenuItem icon={CloudDownload} label={t("Clone a project…")} onAction={askToClone} />
        <MenuItem icon={FlaskConical} label={t("Try the sample")} onAction={trySample} />
      </PopupMenu>
    </MenuTrigger>
  );
}
