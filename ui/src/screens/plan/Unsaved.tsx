// Whatever stands between the person's changes and the plan file. None of it takes focus.

import { useStore } from "zustand";
import type { PlanClash } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { RefusedInline } from "../../components/Refused";
import { Notices } from "../../components/Screen";
import { discard } from "../../state/discarded";
import { useKeysUnder, useStored } from "../../state/drafts";
import { t } from "../../text/language";
import { Clash } from "./Clash";
import type { Editor } from "./editor";
import type { UnsavedEdit } from "./SavedField";
import type { Typing } from "./typing";

export function Saving({ draft }: { draft: Typing }) {
  return (
    <>
      <Button variant="quiet" onPress={draft.discard}>
        {t("Discard")}
      </Button>
      <Button isDisabled={draft.clash !== undefined} onPress={draft.save}>
        {t("Save")}
      </Button>
    </>
  );
}

export function Unsaved({ editor, draft, inSource }: { editor: Editor; draft: Typing; inSource: boolean }) {
  const { error, inFields } = useStore(editor.state);
  const clashes = useKeysUnder(`${editor.drafts}clash `);
  const edits = useKeysUnder(`${editor.drafts}edit `).filter((key) => !inFields.includes(key));
  return (
    <Notices>
      {error && (
        <RefusedInline
          error={error}
          action={<Button onPress={() => editor.dismiss()}>{t("Close")}</Button>}
        />
      )}
      {clashes.map((key) => (
        <FormClash key={key} editor={editor} draft={key} />
      ))}
      {edits.map((key) => (
        <LeftOver key={key} editor={editor} draft={key} />
      ))}
      {draft.clash && <Clash clash={draft.clash} onSettle={draft.settle} />}
      {draft.text !== undefined && !draft.clash && !inSource && (
        <Callout
          tone="warn"
          title={t("Your typing in the source is not saved")}
          action={<Saving draft={draft} />}
        >
          {t("This view shows the plan as it is saved.")}
        </Callout>
      )}
    </Notices>
  );
}

interface Props {
  editor: Editor;
  /** Its key. */
  draft: string;
}

function FormClash({ editor, draft }: Props) {
  const clash = useStored<PlanClash>(draft);
  const settle = ({ saved, places, keeping_mine, keeping_theirs }: PlanClash, mine: boolean) => {
    if (!mine) discard(draft, places.map((place) => place.mine).join("\n"));
    void editor.deliver(draft, () => editor.replace(saved, mine ? keeping_mine : keeping_theirs));
  };
  return clash && <Clash plainly clash={clash} onSettle={settle} />;
}

/** Typing whose field has gone, after a refusal or with the window. */
function LeftOver({ editor, draft }: Props) {
  const unsaved = useStored<UnsavedEdit>(draft);
  if (!unsaved) return null;
  const actions = (
    <>
      <Button variant="quiet" onPress={() => discard(draft)}>
        {t("Discard")}
      </Button>
      <Button onPress={() => editor.deliver(draft, () => editor.add(unsaved.edit, unsaved.base))}>
        {t("Save")}
      </Button>
    </>
  );
  return (
    <Callout tone="warn" title={t("This typing is not saved")} action={actions}>
      <p className="prose">{unsaved.text}</p>
    </Callout>
  );
}
