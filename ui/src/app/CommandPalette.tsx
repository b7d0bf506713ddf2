// Reaches any screen, project or open decision by typing. It only ever navigates: nothing is decided here.

import { useInfiniteQuery } from "@tanstack/react-query";
import {
  CloudDownload,
  FlaskConical,
  Folder,
  FolderOpen,
  FolderPlus,
  History,
  Languages,
  Network,
  Search,
  Settings,
  ZoomIn,
  ZoomOut,
} from "lucide-react";
import { Autocomplete, Input, Menu, TextField, useFilter } from "react-aria-components";
import { chooseLanguage, LANGUAGES } from "../api/language";
import { inboxPages, isOpenDecision, useProjects } from "../api/lists";
import type { Lang, Project } from "../api/protocol";
import { MOD } from "../components/keys";
import { Dialog, MenuItem } from "../components/Overlay";
import { itemLook } from "../components/states";
import { ChoreItems } from "../features/git/ChoreItems";
import { askToClone } from "../screens/first-run/CloneDialog";
import { askForNewProject } from "../screens/first-run/NewProject";
import { go, type SettingsPart } from "../state/navigation";
import { chooseFolder, switchTo, trySample } from "../state/opening";
import { t, worded } from "../text/language";
import styles from "./CommandPalette.module.css";
import { destinations } from "./destinations";
import { zoomBack, zoomIn, zoomOut } from "./zoom";

/** The Inbox itself is the place for more. */
const DECISIONS_OFFERED = 20;

const SETTINGS = worded(
  (): Record<SettingsPart, string[]> => ({
    general: [t("Notifications"), t("Disk use")],
    agents: [t("Agents"), t("Budgets"), t("Who gets which work"), t("Use Nodgate from a conversation")],
    runners: [t("Where jobs can run")],
    project: [
      t("Project commands"),
      t("What you have agreed to share"),
      t("Long-term goals"),
      t("Lessons"),
      t("Skills for your own agents"),
    ],
  }),
);

interface Props {
  project: Project;
  onDiscarded: () => void;
  onClose: () => void;
}

export function CommandPalette({ project, onDiscarded, onClose }: Props) {
  const { contains } = useFilter({ sensitivity: "base" });
  const others = useProjects().filter(({ id }) => id !== project.id);
  const items = useInfiniteQuery(inboxPages).data?.pages[0]?.items ?? [];
  const decisions = items.filter(isOpenDecision).slice(0, DECISIONS_OFFERED);
  return (
    <Dialog label={t("Go to")} onClose={onClose}>
      <Autocomplete filter={contains}>
        <TextField aria-label={t("Go to")} autoFocus className={styles.search}>
          <Search className="muted" />
          <Input
            role="combobox"
            aria-expanded
            aria-haspopup="menu"
            placeholder={t("Type a screen, a project or a decision")}
          />
        </TextField>
        <Menu
          aria-label={t("Places")}
          className={styles.menu}
          onAction={onClose}
          renderEmptyState={() => <p className={styles.none}>{t("Nothing has that name.")}</p>}
        >
          {destinations().map(({ label, icon, key, place }) => (
            <MenuItem key={label} icon={icon} label={label} aside={MOD + key} onAction={() => go(place)} />
          ))}
          {decisions.map((item) => (
            <MenuItem
              key={item.id}
              icon={itemLook(item).icon}
              label={item.title}
              aside={t("Needs you")}
              onAction={() => go({ screen: "inbox", item: item.id })}
            />
          ))}
          <MenuItem
            icon={History}
            label={t("History")}
            aside={t("Plan")}
            onAction={() => go({ screen: "runs" })}
          />
          <MenuItem
            icon={Network}
            label={t("Open a plan from an agent…")}
            aside={t("Steps that an agent wrote")}
            onAction={() => go({ screen: "graph" })}
          />
          {others.map((other) => (
            <MenuItem
              key={other.id}
              icon={Folder}
              label={other.name}
              aside={t("Project")}
              onAction={() => switchTo(other)}
            />
          ))}
          <ChoreItems project={project.id} />
          <MenuItem icon={FolderOpen} label={t("Open a folder…")} aside={`${MOD}O`} onAction={chooseFolder} />
          <MenuItem icon={FolderPlus} label={t("Start a new project")} onAction={askForNewProject} />
          <MenuItem icon={CloudDownload} label={t("Clone a project…")} onAction={askToClone} />
          <MenuItem icon={FlaskConical} label={t("Try the sample")} onAction={trySample} />
          <MenuItem icon={History} label={t("Discarded typing")} onAction={onDiscarded} />
          <MenuItem icon={ZoomIn} label={t("Zoom in")} aside={`${MOD}+`} onAction={zoomIn} />
          <MenuItem icon={ZoomOut} label={t("Zoom out")} aside={`${MOD}−`} onAction={zoomOut} />
          <MenuItem icon={Search} label={t("Actual size")} aside={`${MOD}0`} onAction={zoomBack} />
          {(Object.keys(SETTINGS()) as SettingsPart[]).flatMap((part) =>
            SETTINGS()[part].map((label) => (
              <MenuItem
                key={label}
                icon={Settings}
                label={label}
                aside={t("Settings")}
                onAction={() => go({ screen: "settings", part })}
              />
            )),
          )}
          {(Object.keys(LANGUAGES) as Lang[]).map((language) => (
            <MenuItem
              key={language}
              icon={Languages}
              label={LANGUAGES[language]}
              aside={t("Language")}
              onAction={() => chooseLanguage(language).catch(() => go({ screen: "settings" }))}
            />
          ))}
        </Menu>
      </Autocomplete>
    </Dialog>
  );
}
