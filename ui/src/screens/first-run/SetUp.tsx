// Shown once, when a folder is opened for the first time. It can be skipped: Settings holds the same things.

import { useQuery } from "@tanstack/react-query";
import { read } from "../../api/cache";
import type { Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Page, Screen } from "../../components/Screen";
import { Agents } from "../../features/agents/Agents";
import { Commands } from "../../features/commands/Commands";
import { go } from "../../state/navigation";
import { t } from "../../text/language";

export function SetUp({ project }: { project: Project }) {
  const plan = useQuery(read("plan/read", { project: project.id, plan: null }));
  const begin = () => go({ screen: plan.error?.code === "plan_missing" ? "ask" : "plan" });
  const skip = (
    <Button variant="quiet" onPress={begin}>
      {t("Skip for now")}
    </Button>
  );
  return (
    <Screen title={t("Set up {name}", { name: project.name })} actions={skip}>
      <Page>
        <Agents project={project} />
        <Commands project={project.id} onDone={begin} />
      </Page>
    </Screen>
  );
}
