// The language that the person reads, and the one that a project's files and agents use.

import { useMutation, useQuery } from "@tanstack/react-query";
import { Languages } from "lucide-react";
import { read, useCall } from "../../api/cache";
import { chooseLanguage, LANGUAGES, ownLanguage } from "../../api/language";
import type { ProjectId } from "../../api/protocol";
import { Picker } from "../../components/Picker";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { t } from "../../text/language";

export function Language() {
  const { data } = useQuery(ownLanguage);
  const { mutate, error } = useMutation({ mutationFn: chooseLanguage });
  const picker = (
    <Picker
      label={t("Language")}
      icon={Languages}
      choices={{ system: t("The system's language"), ...LANGUAGES }}
      value={data?.chosen ?? "system"}
      onChange={mutate}
    />
  );

  return (
    <Section title={t("Language")} aside={picker}>
      <p className="muted">
        {t(
          "For the window, notifications and the command line. The translations were made by a language model, and no native speaker has reviewed them.",
        )}
      </p>
      {error && <RefusedInline error={error} />}
    </Section>
  );
}

export function ProjectLanguage({ project }: { project: ProjectId }) {
  const query = useQuery(read("language/project", { project }));
  const assign = useCall("language/assign");
  const picker = (
    <Picker
      label={t("The project's language")}
      icon={Languages}
      choices={{ own: t("Your language"), ...LANGUAGES }}
      value={query.data ?? "own"}
      onChange={(lang) => assign.mutate({ project, lang: lang === "own" ? null : lang })}
    />
  );
  return (
    <Section title={t("The project's language")} aside={picker}>
      <p className="muted">{t("Agents answer in it, and reports and skills are written in it.")}</p>
      {assign.error && <RefusedInline error={assign.error} />}
    </Section>
  );
}
