// The end of the sample: a way to see the site that was built.

import { useMutation } from "@tanstack/react-query";
import { ExternalLink } from "lucide-react";
import { useProjects } from "../../api/lists";
import type { ProjectId } from "../../api/protocol";
import { openSampleSite } from "../../api/shell";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { t } from "../../text/language";

/** Nothing, in any other project. */
export function SampleSite({ project }: { project: ProjectId }) {
  const sample = useProjects().find(({ id, sample }) => id === project && sample);
  const open = useMutation({ mutationFn: openSampleSite });
  if (!sample) return null;
  const action = (
    <Button icon={ExternalLink} onPress={() => open.mutate(sample.path)}>
      {t("See the site")}
    </Button>
  );
  return (
    <Callout tone="good" title={t("The sample's site has the changes that you approved")} action={action}>
      {open.error?.message}
    </Callout>
  );
}
