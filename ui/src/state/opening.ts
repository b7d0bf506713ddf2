// Opening a project, from wherever the person asks for it. One opening is under way at a time.

import { create } from "zustand";
import { cache, call } from "../api/cache";
import { projectList } from "../api/lists";
import type { Project, Refusal } from "../api/protocol";
import { launchFolder, pickFolder } from "../api/shell";
import { go, useNavigation } from "./navigation";

type Source = "launch" | "folder" | "sample";

interface Opening {
  pending?: Source;
  error?: Refusal;
  /** The folder that was asked for. */
  path?: string;
}

/** The page starts with the launch folder still to be opened. */
export const useOpening = create<Opening>(() => ({ pending: "launch" }));

export function openLaunchFolder() {
  const folder = launchFolder();
  return open("launch", async () => openPath(await folder));
}

export const chooseFolder = () => open("folder", async () => openPath(await pickFolder()));
export const openFolder = (path: string) => open("folder", () => openPath(path));
export const trySample = () => open("sample", () => call("project/sample", {}));
export const openTracked = (project: Project) => open("folder", async () => project, true);
export const dismissRefusal = () => useOpening.setState({}, true);

/** Shows the project at once. Opening it again makes it the one that the next launch starts with. */
export function switchTo(project: Project) {
  go({ screen: "plan" }, project.id);
  call("project/open", { path: project.path }).catch((error) => useOpening.setState({ error }));
}

async function openPath(path: string | null): Promise<Project | null> {
  if (path === null) return null;
  useOpening.setState({ path });
  return call("project/open", { path });
}

async function open(source: Source, find: () => Promise<Project | null>, isNew = false) {
  if (source !== "launch" && useOpening.getState().pending) return;
  useOpening.setState({ pending: source }, true);
  try {
    const known = await cache.ensureQueryData(projectList);
    // The list is in the order of opening, which the command line changes too.
    useNavigation.setState(({ project }) => ({ project: project ?? known[0]?.id }));
    const project = await find();
    if (project) {
      const needsSetUp = isNew || (!project.sample && !known.some(({ id }) => id === project.id));
      go({ screen: needsSetUp ? "set-up" : "plan" }, project.id);
    }
    useOpening.setState({}, true);
  } catch (error) {
    useOpening.setState({ pending: undefined, error: error as Refusal });
  }
}
