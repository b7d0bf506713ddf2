// Starting a project from a sentence.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { create } from "zustand";
import { call, isShown } from "../../api/cache";
import type { Project } from "../../api/protocol";
import { NoteField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { KeyField, KeyNote, useLacksAgent } from "../../features/agents/PastedKey";
import { useDraft, writeWish } from "../../state/drafts";
import { go, goToRun } from "../../state/navigation";
import { DEFAULT_OPTIONS } from "../../state/runOptions";
import { t } from "../../text/language";

const useAsked = create(() => false);
const close = () => useAsked.setState(false, true);

export const askForNewProject = () => useAsked.setState(true, true);

export function NewProjectDialog() {
  return useAsked() && <NewProject />;
}

/** If the request cannot start, as with no agent yet, it waits in the box, which says why when it is sent. */
async function ask({ id: project }: Project, text: string) {
  const started = await call("ask/start", { project, text, files: [], options: DEFAULT_OPTIONS }).catch(
    isShown,
  );
  if (started) return goToRun(started.summary);
  writeWish(project, text);
  go({ screen: "ask" }, project);
}

function NewProject() {
  const draft = useDraft("new project", { idea: "" });
  const { idea } = draft.value;
  const lacksAgent = useLacksAgent();
  const [key, setKey] = useState("");
  const creating = useMutation({
    mutationFn: async () => {
      if (key.trim()) await call("worker/add_by_key", { key });
      setKey("");
      await ask(await call("project/create", { idea, into: null }), idea);
      draft.clear();
      close();
    },
  });
  return (
    <FormDialog
      label={t("Start a new project")}
      submit={t("Start")}
      draft={draft}
      isDisabled={!idea.trim()}
      isPending={creating.isPending}
      onSubmit={() => creating.mutate()}
      onClose={close}
    >
      <NoteField
        autoFocus
        label={t("Your wish")}
        placeholder={t("For example: a website for my bakery, with opening hours and prices")}
        {...draft.field("idea")}
      />
      <p className="muted">{t("It gets a new folder in your home folder.")}</p>
      {lacksAgent && (
        <>
          <KeyField value={key} onChange={setKey} />
          <KeyNote />
        </>
      )}
      {creating.error && <RefusedInline error={creating.error} />}
    </FormDialog>
  );
}
