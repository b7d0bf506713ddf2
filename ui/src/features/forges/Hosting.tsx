// A project's hosting site, and what approving a change does.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { read, useCall } from "../../api/cache";
import type { Deliver, ProjectId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Choice } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { t, worded } from "../../text/language";
import { SignIn } from "./SignIn";

const WAYS = worded(
  (): Record<Deliver, [string, string]> => ({
    commit: [t("Put it in my project"), t("It stays on this computer until you publish.")],
    "pull-request": [
      t("Open a pull request"),
      t("Your team sees it at once, and its task is done when it is merged."),
    ],
  }),
);

export function Hosting({ project }: { project: ProjectId }) {
  const { data: site, error } = useQuery(read("forge/read", { project }));
  const [replacing, setReplacing] = useState(false);
  const deliver = useCall("project/deliver");
  if (error) return <RefusedInline error={error} action={false} />;
  if (!site) return null;
  const replace = site.signed_in && !replacing && (
    <Button onPress={() => setReplacing(true)}>{t("Use another token")}</Button>
  );
  return (
    <>
      <Section title={t("Hosting site")} aside={replace}>
        <p>{`${site.url}/${site.repository}`}</p>
        {site.signed_in && <p className="muted">{site.signed_in}</p>}
        {(replacing || !site.signed_in) && <SignIn site={site} onSignedIn={() => setReplacing(false)} />}
      </Section>
      <Section title={t("When you approve a change")}>
        <Choice
          label={t("When you approve a change")}
          choices={WAYS()}
          value={deliver.isPending ? deliver.variables.deliver : site.deliver}
          onChange={(way) => deliver.mutate({ project, deliver: way })}
        />
        {deliver.error && <RefusedInline error={deliver.error} />}
      </Section>
    </>
  );
}
