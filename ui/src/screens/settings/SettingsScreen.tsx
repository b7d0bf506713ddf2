// What holds for the whole app, for its agents, and for the current project.

import { Activity } from "react";
import type { Project } from "../../api/protocol";
import { Page, Screen } from "../../components/Screen";
import { Segments } from "../../components/Segments";
import { Agents } from "../../features/agents/Agents";
import { Commands } from "../../features/commands/Commands";
import { Hosting } from "../../features/forges/Hosting";
import { ProjectHosts } from "../../features/hosts/ProjectHosts";
import { Language, ProjectLanguage } from "../../features/language/Language";
import { Runners } from "../../features/runners/Runners";
import { go, type SettingsPart } from "../../state/navigation";
import { t, worded } from "../../text/language";
import { Budgets } from "./Budgets";
import { Capabilities } from "./Capabilities";
import { Conversations } from "./Conversations";
import { Diagnostics } from "./Diagnostics";
import { Disk } from "./Disk";
import { Grants } from "./Grants";
import { Lessons } from "./Lessons";
import { Notifications } from "./Notifications";
import { Privacy } from "./Privacy";
import { Skills } from "./Skills";
import { Vision } from "./Vision";

const PARTS = worded(() => ({
  general: t("General"),
  agents: t("Agents"),
  runners: t("Runners"),
  project: t("This project"),
}));

export function SettingsScreen({ project, part = "general" }: { project: Project; part?: SettingsPart }) {
  const pages = {
    general: (
      <>
        <Language />
        <Notifications />
        <Disk />
        <Diagnostics />
      </>
    ),
    agents: (
      <>
        <Agents project={project} />
        <Budgets />
        <Capabilities project={project.id} />
        <Conversations />
      </>
    ),
    runners: <Runners />,
    project: (
      <>
        <Commands project={project.id} />
        <Hosting project={project.id} />
        <Privacy project={project} />
        <Grants project={project.id} />
        <ProjectHosts project={project.id} />
        <ProjectLanguage project={project.id} />
        <Vision project={project.id} />
        <Lessons project={project.id} />
        <Skills project={project.id} />
      </>
    ),
  };
  const detail = (
    <>
      <Segments
        label={t("Settings")}
        choices={PARTS()}
        value={part}
        onChange={(part) => go({ screen: "settings", part })}
      />
      {part === "project" && <span className="truncate">{project.path}</span>}
    </>
  );
  return (
    <Screen title={t("Settings")} detail={detail}>
      {/* A hidden page reads nothing, and keeps what was typed in it. */}
      {Object.entries(pages).map(([name, page]) => (
        <Activity key={name} mode={name === part ? "visible" : "hidden"}>
          <Page>{page}</Page>
        </Activity>
      ))}
    </Screen>
  );
}
