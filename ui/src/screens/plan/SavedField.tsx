// Text of a task or a phase that is saved when the person leaves it or presses Enter. While they type, an
// edit from elsewhere leaves their words alone, and the words are a draft until they are saved.

import { type KeyboardEvent, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import type { PlanEdit, PlanFile } from "../../api/protocol";
import { GrowingField, LineInput } from "../../components/Fields";
import { discard } from "../../state/discarded";
import { readDraft, writeDraft } from "../../state/drafts";
import type { Entry } from "./outline";
import type { Selection } from "./selection";

interface Props<E extends Entry> {
  label: string;
  placeholder?: string;
  selection: Selection;
  entry: E;
  value: (entry: E) => string;
  edit: (line: number, text: string) => PlanEdit;
  /** One line that takes the keyboard at once, for a row of the table. */
  inPlace?: boolean;
  /** Enter or Escape. */
  onLeave: () => void;
}

/** A field's typing as a draft, with all that it takes to save it after the field has gone. */
export interface UnsavedEdit {
  text: string;
  base: string;
  edit: PlanEdit;
}

interface Typing<E> {
  key: string;
  text: string;
  /** As they were when the typing began. */
  file: PlanFile;
  entry: E;
}

export function SavedField<E extends Entry>(props: Props<E>) {
  const { label, placeholder, selection, entry, value, edit, onLeave } = props;
  const { editor, file } = selection;
  const [typing, setTyping] = useState<Typing<E>>();
  const dealtWith = useRef<Typing<E>>(undefined);

  const save = async () => {
    if (!typing || dealtWith.current === typing) return;
    dealtWith.current = typing;
    const { key, text } = typing;
    const onDelivered = () => readDraft<UnsavedEdit>(key)?.text === text && writeDraft(key);
    if (text === value(typing.entry)) return void [onDelivered(), setTyping(undefined)];
    const saved = await editor.change(typing.file, typing.entry, ({ line }) => edit(line, text), {
      value,
      onDelivered,
    });
    // After a refusal the words stay to be corrected. A clash shows them itself.
    if (!saved && editor.state.getState().error) return;
    setTyping((now) => {
      if (!now || now === typing) return undefined;
      return saved?.entry ? { ...now, file: saved.file, entry: saved.entry as E } : now;
    });
  };
  const saveOnClose = useEffectEvent(save);
  useEffect(() => () => void saveOnClose(), []);
  const key = typing?.key;
  useLayoutEffect(() => (key ? editor.showInField(key) : undefined), [editor, key]);

  const type = (text: string) => {
    const now = { key: editor.newDraftKey("edit"), file, entry, ...typing, text };
    setTyping(now);
    writeDraft(now.key, {
      text,
      base: now.file.text,
      edit: edit(now.entry.line, text),
    } satisfies UnsavedEdit);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") {
      dealtWith.current = typing;
      if (key) discard(key);
      setTyping(undefined);
    } else if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    onLeave();
  };
  if (props.inPlace) {
    return (
      <LineInput
        aria-label={label}
        autoFocus
        value={typing?.text ?? value(entry)}
        onChange={(event) => type(event.target.value)}
        onFocus={(event) => event.target.select()}
        onBlur={() => selection.setRenaming(undefined)}
        onKeyDown={onKeyDown}
      />
    );
  }
  return (
    <GrowingField
      label={label}
      placeholder={placeholder}
      value={typing?.text ?? value(entry)}
      onChange={type}
      onBlur={save}
      onKeyDown={onKeyDown}
    />
  );
}
