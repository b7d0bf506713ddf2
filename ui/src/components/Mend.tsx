// The button that clears a git obstacle.

import { use } from "react";
import { askChore, CHORES, type Chore, Repository } from "../state/chores";
import { Button } from "./Button";

export function Mend({ chore, onMended }: { chore: Chore; onMended?: () => void }) {
  const repository = use(Repository);
  return (
    repository && (
      <Button onPress={() => askChore({ ...repository, chore, retry: onMended })}>{CHORES()[chore]}</Button>
    )
  );
}
