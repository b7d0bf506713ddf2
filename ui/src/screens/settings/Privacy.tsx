// How private a project is. Only the person says so, never a file in the project.

import { useCall } from "../../api/cache";
import type { Classification, Project } from "../../api/protocol";
import { Choice } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { t, worded } from "../../text/language";

const CHOICES = worded(
  (): Record<Classification, [string, string]> => ({
    private: [t("Private"), t("No file is shared until you agree.")],
    public: [
      t("Public"),
      t("Anyone may read it. Its files can be shared without asking; running commands still asks."),
    ],
    synthetic: [t("Made-up data"), t("Nothing in it is real. It is treated like a public project.")],
  }),
);

export function Privacy({ project }: { project: Project }) {
  const classify = useCall("project/classify");
  return (
    <Section title={t("How private is this project?")}>
      <Choice
        label={t("How private is this project?")}
        choices={CHOICES()}
        value={classify.isPending ? classify.variables.classification : project.classification}
        onChange={(classification) => classify.mutate({ project: project.id, classification })}
      />
      <p className="muted small">
        {t("It applies from the next run. Secrets are kept back whichever you choose.")}
      </p>
      {classify.error && <RefusedInline error={classify.error} />}
    </Section>
  );
}
