// Where the person is. Only their own actions move them: no event does.

import { create } from "zustand";
import type { BackgroundJobId, ItemId, ProjectId, RunId, RunSummary, TaskId } from "../api/protocol";

export type SettingsPart = "general" | "agents" | "runners" | "project";

/** What the Plan screen can show: the open plan, a run, the list of runs, or a task graph that has not run yet. */
export type PlanPlace =
  { screen: "plan" } | { screen: "runs"; run?: RunId; task?: TaskId; report?: boolean } | { screen: "graph" };

export type Place =
  | { screen: "inbox"; item?: ItemId; afterDecision?: true }
  | { screen: "ask"; conversation?: RunId | null }
  | PlanPlace
  | { screen: "background-jobs"; id?: BackgroundJobId }
  | { screen: "usage" }
  | { screen: "settings"; part?: SettingsPart }
  | { screen: "help"; page?: string; anchor?: string }
  | { screen: "set-up" };

/** The sidebar's entry that a place belongs to. */
export const screenOf = ({ screen }: Place) => (screen === "runs" || screen === "graph" ? "plan" : screen);

interface Navigation {
  place: Place;
  /** Until the person chooses one, the project that had been opened last at launch. */
  project?: ProjectId;
}

export const useNavigation = create<Navigation>(() => ({ place: { screen: "inbox" } }));

export function go(place: Place, project = useNavigation.getState().project) {
  useNavigation.setState({ place, project });
}

/**
 * For what follows a late reply: `action` is dropped if the person has gone anywhere since now. Choosing the
 * item that was already open counts, for then they mean to read it.
 */
export function unlessMoved<Args extends unknown[]>(action: (...args: Args) => void) {
  const { place } = useNavigation.getState();
  return (...args: Args) => {
    if (useNavigation.getState().place === place) action(...args);
  };
}

/** Shows a run, or the consent sheet that it waits on. */
export function goToRun(run: RunSummary) {
  go(run.consent ? { screen: "inbox", item: run.consent } : placeOf(run), run.project);
}

export function placeOf({ id, is_conversation }: RunSummary): Place {
  return is_conversation ? { screen: "ask", conversation: id } : { screen: "runs", run: id };
}
