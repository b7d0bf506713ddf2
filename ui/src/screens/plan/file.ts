// The plan that is open, kept as it is on disk. The daemon holds a request until the file changes, so
// nothing polls.

import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { cache, read, refresh } from "../../api/cache";
import type { Project } from "../../api/protocol";
import { hold } from "../../api/shell";
import { useOpenPlan } from "../../state/openPlan";
import { allSettled } from "./editor";

export function usePlanFile(project: Project) {
  const plan = useOpenPlan(project);
  const { id } = project;
  const query = useQuery({ ...read("plan/read", { project: id, plan }), structuralSharing: false });

  const version = query.isPending ? undefined : query.isError ? null : query.data.version;
  useEffect(() => {
    if (version === undefined) return;
    let shown = true;
    const follow = async () => {
      while (shown) {
        const changed = await hold("plan/wait", { project: id, plan, version });
        if (!changed) continue;
        // The person's own save changes the file too, and its reply already brings the new reading.
        await allSettled();
        const known = cache.getQueryData(read("plan/read", { project: id, plan }).queryKey);
        if (version !== null && known?.version !== version) return;
        if (shown) await refresh("plan/read", { project: id });
      }
    };
    // Where the folder cannot be watched, the plan is still read again whenever the window gains focus.
    follow().catch(() => refresh("plan/read", { project: id }));
    return () => {
      shown = false;
    };
  }, [id, plan, version]);
  return { query, chosen: plan };
}
