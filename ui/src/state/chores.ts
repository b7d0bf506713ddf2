// The git chores of someone who has no terminal: which obstacle each mends, and which one is being asked for.

import { createContext } from "react";
import { create } from "zustand";
import type { ErrorCode, ProjectId } from "../api/protocol";
import { type KeyOf, t, worded } from "../text/language";

export const CHORES = worded(() => ({
  save: t("Save my edits"),
  pull: t("Get latest"),
  push: t("Publish"),
  switch: t("Switch branch"),
  trunk: t("Choose the main branch"),
  identify: t("Set name and e-mail"),
}));

export type Chore = KeyOf<typeof CHORES>;

/** A failure that came of a refusal has the same code. */
export const MENDS: ReadonlyMap<string, Chore> = new Map<ErrorCode, Chore>([
  ["local_edits", "save"],
  ["no_commits", "save"],
  ["no_identity", "identify"],
  ["no_branch", "switch"],
  ["no_trunk", "trunk"],
  ["behind", "pull"],
]);

/** The repository that this part of the page is about, and the branch that its work lands on. */
export const Repository = createContext<{ project: ProjectId; branch?: string } | null>(null);

export interface Asked {
  chore: Chore;
  project: ProjectId;
  branch?: string;
  /** Tries again what the obstacle had stopped. */
  retry?: () => void;
}

export const useChore = create<{ asked?: Asked }>(() => ({}));

export const askChore = (asked?: Asked) => useChore.setState({ asked });
