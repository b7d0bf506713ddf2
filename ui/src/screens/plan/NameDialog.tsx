// Asks for the name of something new.

import { useState } from "react";
import { isShown } from "../../api/cache";
import type { Refusal } from "../../api/protocol";
import { TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { useDraft } from "../../state/drafts";
import { t } from "../../text/language";

interface Props {
  title: string;
  /** The key of what is typed. */
  draft: string;
  /** The words on the button. */
  action: string;
  error?: Refusal | null;
  /** Resolves to nothing, or rejects, if the name was refused. */
  onName: (name: string) => Promise<unknown>;
  onClose: () => void;
}

export function NameDialog({ title, draft: key, action, error, onName, onClose }: Props) {
  const draft = useDraft(key, { name: "" });
  const { name } = draft.value;
  const [pending, setPending] = useState(false);
  const submit = () => {
    setPending(true);
    void onName(name)
      .then((made) => made && draft.clear(), isShown)
      .finally(() => setPending(false));
  };
  return (
    <FormDialog
      label={title}
      submit={action}
      isDisabled={!name.trim()}
      draft={draft}
      isPending={pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextField label={t("Name")} autoFocus {...draft.field("name")} />
      {error && <RefusedInline error={error} />}
    </FormDialog>
  );
}
