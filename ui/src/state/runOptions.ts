// The options for each project's next run. They last until the window closes, so that nobody comes back to an
// automatic approval that they have forgotten.

import { create } from "zustand";
import type { ProjectId, RunOptions } from "../api/protocol";

export const DEFAULT_OPTIONS: RunOptions = {
  plan: null,
  tasks: null,
  parallel: null,
  backend: null,
  approve: "ask",
  external_policy: "ask",
  data_classification: null,
  branch: null,
  no_commit: false,
  deliver: null,
  thread: null,
  backend_from_environment: null,
  no_discuss: false,
  auto_mode: false,
  reviewer_only: false,
  confirm_contract: false,
  runners: [],
};

const useChosen = create<Record<ProjectId, RunOptions>>(() => ({}));

/** To spread into the options of `run/start`. */
export function useRunOptions(project: ProjectId): RunOptions {
  return useChosen((all) => all[project] ?? DEFAULT_OPTIONS);
}

export const setRunOptions = (project: ProjectId, options: RunOptions) =>
  useChosen.setState({ [project]: options });
