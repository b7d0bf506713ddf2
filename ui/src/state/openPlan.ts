// Which of its plans each project has open.

import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { Project } from "../api/protocol";

/** By a project's folder, the plan that the person opened in place of its own. */
const useChosen = create(persist<Record<string, string | undefined>>(() => ({}), { name: "chosen-plans" }));

export function choosePlan(project: Project, path: string | undefined) {
  useChosen.setState({ [project.path]: path });
}

/** Null for the project's own. */
export const useOpenPlan = (project?: Project) => useChosen((chosen) => chosen[project?.path ?? ""]) ?? null;
