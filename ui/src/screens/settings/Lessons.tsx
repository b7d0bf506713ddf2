// What the reflector has learned, which every contract run is told and the person can edit.

import { useQuery } from "@tanstack/react-query";
import { read, useCall } from "../../api/cache";
import type { ProjectId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { DiscardButton } from "../../components/DiscardButton";
import { FieldRow, NoteField } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { useDraft } from "../../state/drafts";
import { t } from "../../text/language";

export function Lessons({ project }: { project: ProjectId }) {
  const saved = useQuery(read("lessons/read", { project }));
  const draft = useDraft(`lessons ${project}`, { text: saved.data?.text ?? "", base: null as string | null });
  const { text, base } = draft.value;
  const save = useCall("lessons/save", draft.clear);
  const error = save.error ?? saved.error;
  const saving = base !== null && (
    <FieldRow>
      <DiscardButton draft={draft} />
      <Button isPending={save.isPending} onPress={() => save.mutate({ project, base, text })}>
        {t("Save the lessons")}
      </Button>
    </FieldRow>
  );
  return (
    <Section title={t("Lessons")} aside={saving}>
      <p className="muted">
        {t(
          "Agents are told these when they plan your wishes. “Work towards the long-term goals” adds to them.",
        )}
      </p>
      <NoteField
        label={t("Lessons")}
        placeholder={t("None yet. You can write your own, one on each line.")}
        isReadOnly={!saved.data || save.isPending}
        value={text}
        onChange={(typed) => draft.change({ base: base ?? text, text: typed })}
      />
      {error && <RefusedInline error={error} />}
    </Section>
  );
}
