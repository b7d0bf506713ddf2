// Goes where the person asked from outside the page: the tray, a notification or a second launch. It also
// tells the shell which item is on screen, so that no notification announces it.

import { useEffect } from "react";
import { refresh } from "../api/cache";
import { awaitSummons, type Summons, showing } from "../api/shell";
import { go, useNavigation } from "../state/navigation";
import { openFolder } from "../state/opening";

async function follow(summons: Summons) {
  if (summons.type === "folder") return openFolder(summons.path);
  // The project may have been opened on the command line since the page last looked.
  await refresh("project/list");
  if (summons.type === "inbox") go({ screen: "inbox", item: summons.item ?? undefined });
  if (summons.type === "run") go({ screen: "runs", run: summons.run }, summons.project);
  if (summons.type === "background_job") go({ screen: "background-jobs", id: summons.id }, summons.project);
}

export function useSummons(ready: boolean) {
  useEffect(() => {
    if (ready) void awaitSummons(follow);
  }, [ready]);
  const item = useNavigation(({ place }) => (place.screen === "inbox" ? place.item : undefined));
  useEffect(() => {
    void showing(item ?? null);
  }, [item]);
}
