// Retyping one line of a change.

import { create } from "zustand";
import { useCall } from "../../../api/cache";
import type { Item } from "../../../api/protocol";
import { TextField } from "../../../components/Fields";
import { FormDialog } from "../../../components/Overlay";
import { RefusedInline } from "../../../components/Refused";
import { itemKey, useDraft } from "../../../state/drafts";
import { t } from "../../../text/language";

interface Place {
  path: string;
  line: number;
  was: string;
}

const useEdited = create<{ place?: Place }>(() => ({}));

export const editLine = (place?: Place) => useEdited.setState({ place });

export function LineEditor({ item, onEdited }: { item: Item; onEdited: () => void }) {
  const place = useEdited((edited) => edited.place);
  return place ? <LineForm item={item} place={place} onEdited={onEdited} /> : null;
}

function LineForm({ item, place, onEdited }: { item: Item; place: Place; onEdited: () => void }) {
  const draft = useDraft(`line ${itemKey(item)} ${place.line} ${place.path}`, { text: place.was });
  const edit = useCall("proposal/edit_line", () => [draft.clear(), editLine(), onEdited()]);
  return (
    <FormDialog
      label={t("Edit line {line}", { line: place.line })}
      submit={t("Save")}
      draft={draft}
      isDisabled={!draft.edited}
      isPending={edit.isPending}
      onSubmit={() => edit.mutate({ item: item.id, ...place, text: draft.value.text })}
      onClose={() => editLine()}
    >
      <TextField autoFocus code label={place.path} {...draft.field("text")} />
      {edit.error && <RefusedInline error={edit.error} />}
    </FormDialog>
  );
}
