// The project's vision, asked for as four questions.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { read, useCall } from "../../api/cache";
import type { Vision as Answers, ProjectId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { NoteField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { useDraft } from "../../state/drafts";
import { t, worded } from "../../text/language";

const QUESTIONS = worded((): [keyof Answers, string, string][] => [
  [
    "goals",
    t("What is the project for, and for whom?"),
    t("Regulars can order their coffee before they arrive."),
  ],
  ["features", t("What must it be able to do?"), t("One thing on each line, the most important first.")],
  [
    "constraints",
    t("What must it be built with, or keep to?"),
    t("It works on old phones, with no account."),
  ],
  ["non_goals", t("What should it not become?"), t("No delivery, and no loyalty scheme.")],
]);

export function Vision({ project }: { project: ProjectId }) {
  const { data, error } = useQuery(read("vision/read", { project }));
  const [base, setBase] = useState<Answers>();
  const written = data && Object.values(data).find(Boolean);
  const edit = data && (
    <Button onPress={() => setBase(data)}>{written ? t("Edit the goals") : t("Write the goals")}</Button>
  );
  return (
    <Section title={t("Long-term goals")} aside={edit}>
      {error && <RefusedInline error={error} />}
      {written ? (
        <p className="truncate">{written}</p>
      ) : (
        <p className="muted">
          {t("Say where the project is going, so that agents can choose the next task by themselves.")}
        </p>
      )}
      {base && <VisionDialog project={project} base={base} onClose={() => setBase(undefined)} />}
    </Section>
  );
}

function VisionDialog({
  project,
  base,
  onClose,
}: {
  project: ProjectId;
  base: Answers;
  onClose: () => void;
}) {
  const draft = useDraft(`vision ${project}`, base);
  const save = useCall("vision/save", () => [draft.clear(), onClose()]);
  return (
    <FormDialog
      label={t("The project's long-term goals")}
      submit={t("Save the goals")}
      draft={draft}
      isPending={save.isPending}
      onSubmit={() => save.mutate({ project, base, vision: draft.value })}
      onClose={onClose}
    >
      {save.error && <RefusedInline error={save.error} />}
      {QUESTIONS().map(([part, question, example]) => (
        <Section key={part} title={question}>
          <NoteField label={question} placeholder={example} {...draft.field(part)} />
        </Section>
      ))}
      <p className="muted small">{t("It is saved in the project as .agents/vision.md.")}</p>
    </FormDialog>
  );
}
