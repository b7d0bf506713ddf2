// The git chores as the items of a menu. Git is asked how things stand only while it is open.

import { useQuery } from "@tanstack/react-query";
import {
  ArrowDownToLine,
  ArrowUpFromLine,
  GitBranch,
  GitMerge,
  type LucideIcon,
  Save,
  UserPen,
} from "lucide-react";
import { read } from "../../api/cache";
import type { ProjectId } from "../../api/protocol";
import { MenuItem } from "../../components/Overlay";
import { askChore, CHORES, type Chore } from "../../state/chores";
import { plural } from "../../text/language";

const ICONS: Record<Chore, LucideIcon> = {
  save: Save,
  pull: ArrowDownToLine,
  push: ArrowUpFromLine,
  switch: GitBranch,
  trunk: GitMerge,
  identify: UserPen,
};

export function ChoreItems({ project }: { project: ProjectId }) {
  const git = useQuery(read("git/read", { project })).data;
  const commits = (amount?: number) =>
    amount ? plural(amount, "{count} commit", "{count} commits") : undefined;
  const asides: Partial<Record<Chore, string>> = {
    save: git?.edits.length ? plural(git.edits.length, "{count} file", "{count} files") : undefined,
    pull: commits(git?.behind),
    push: commits(git?.ahead),
  };
  return (Object.keys(CHORES()) as Chore[]).map((chore) => (
    <MenuItem
      key={chore}
      icon={ICONS[chore]}
      label={`${CHORES()[chore]}…`}
      aside={asides[chore]}
      onAction={() => askChore({ chore, project })}
    />
  ));
}
