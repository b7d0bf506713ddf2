// A contract in the Inbox: accepted as it is, edited first, or sent back to the planner.

import { Pencil } from "lucide-react";
import { useState } from "react";
import { useCall } from "../../api/cache";
import type { Blueprint, Challenge, Item } from "../../api/protocol";
import { Button } from "../../components/Button";
import { DiscardButton } from "../../components/DiscardButton";
import { NoteField } from "../../components/Fields";
import { Confirm, FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Rows } from "../../components/Rows";
import { Page, Section } from "../../components/Screen";
import { Agreement, ChallengeRow } from "../../features/contract/Agreement";
import { itemKey, useDraft } from "../../state/drafts";
import { sentence } from "../../text/format";
import { t, worded } from "../../text/language";
import { useDecision } from "./decision";
import { Headline, ItemPane, type ItemProps, Unsent } from "./ItemPane";

interface Props extends ItemProps {
  blueprint: Blueprint;
  challenge: Challenge | null;
}

/** A contract as the texts of its form. */
const textsOf = ({ spec, contract }: Blueprint) => ({
  spec,
  deliverables: contract.deliverables.join("\n"),
  criteria: contract.acceptance_criteria.join("\n"),
});
type Texts = ReturnType<typeof textsOf>;

const blueprintOf = ({ spec, deliverables, criteria }: Texts): Blueprint => ({
  spec,
  contract: { deliverables: deliverables.split("\n"), acceptance_criteria: criteria.split("\n") },
});

const PARTS = worded((): [keyof Texts, string][] => [
  ["spec", t("The approach")],
  ["deliverables", t("What will be delivered")],
  ["criteria", t("It is done when")],
]);

const inWords = (texts: Texts) =>
  PARTS()
    .map(([part, title]) => `${title}:\n${texts[part]}`)
    .join("\n\n");

export function ContractItem({ item, blueprint, challenge, onDecided }: Props) {
  const done = () => onDecided([item.id]);
  const draft = useDraft(`contract ${itemKey(item)}`, textsOf(blueprint));
  const [editing, setEditing] = useState(draft.edited);
  const [asking, setAsking] = useState<"rewrite" | "drop">();
  const close = () => setAsking(undefined);
  const decision = useDecision(item.id, done);
  const accept = useCall("contract/accept", draft.clear);
  const accepted = draft.edited ? blueprintOf(draft.value) : blueprint;
  const edits = draft.edited ? inWords(draft.value) : "";
  const actions = item.open && (
    <>
      <Button {...decision.reject} onPress={() => setAsking("drop")}>
        {t("End the run…")}
      </Button>
      <Button onPress={() => setAsking("rewrite")}>{t("Ask for changes")}</Button>
      <Button
        variant="primary"
        isPending={accept.isPending}
        onPress={() => accept.mutate({ item: item.id, blueprint: accepted }, { onSuccess: done })}
      >
        {t("Accept")}
      </Button>
    </>
  );
  const editButton = item.open && (
    <Button variant="quiet" icon={Pencil} onPress={() => setEditing(true)}>
      {t("Edit")}
    </Button>
  );
  const fields = PARTS().map(([part, title]) => (
    <Section
      key={part}
      title={title}
      aside={
        part === "spec" ? (
          <DiscardButton draft={draft} onDiscarded={() => setEditing(false)} />
        ) : (
          <span className="muted small">{t("One on each line")}</span>
        )
      }
    >
      <NoteField label={title} autoFocus={part === "spec" && !draft.edited} {...draft.field(part)} />
    </Section>
  ));
  return (
    <ItemPane
      item={item}
      error={accept.error ?? decision.error}
      note={t("Nothing is built until you accept.")}
      actions={actions}
    >
      <Page>
        <Headline title={item.title}>{!item.open && <p className="muted">{sentence(item.line)}</p>}</Headline>
        {item.open && (editing || draft.edited) ? (
          fields
        ) : (
          <Section title={item.open ? t("What the planner wrote") : t("Agreement")} aside={editButton}>
            <Agreement blueprint={blueprint} />
          </Section>
        )}
        {!item.open && <Unsent text={edits} />}
        {challenge && (
          <Rows>
            <ChallengeRow challenge={challenge} />
          </Rows>
        )}
      </Page>
      {asking === "rewrite" && (
        <Rewrite item={item} edits={edits} onSent={draft.clear} onDone={done} onClose={close} />
      )}
      {asking === "drop" && (
        <Confirm
          label={t("End this run?")}
          yes={t("End the run")}
          no={t("Not now")}
          onConfirm={decision.reject.onPress}
          onClose={close}
        >
          {t("Nothing is built from this agreement. To get another one, edit it or ask for changes.")}
        </Confirm>
      )}
    </ItemPane>
  );
}

interface RewriteProps {
  item: Item;
  /** The contract as the person edited it, if they did. */
  edits: string;
  onSent: () => void;
  onDone: () => void;
  onClose: () => void;
}

function Rewrite({ item, edits, onSent, onDone, onClose }: RewriteProps) {
  const draft = useDraft(`rewrite ${itemKey(item)}`, { text: "" });
  const send = useCall("item/answer", () => [draft.clear(), onSent()]);
  const { text: note } = draft.value;
  const text = edits ? [note, t("Start from my edited version:"), edits].join("\n\n") : note;
  return (
    <FormDialog
      label={t("Have the agreement rewritten")}
      submit={t("Send to the planner")}
      draft={draft}
      isDisabled={!note.trim()}
      isPending={send.isPending}
      onSubmit={() => send.mutate({ item: item.id, text }, { onSuccess: () => [onClose(), onDone()] })}
      onClose={onClose}
    >
      <NoteField label={t("What should change")} autoFocus {...draft.field("text")} />
      {edits && <p className="muted">{t("Your edits to the agreement go with it.")}</p>}
      {send.error && <RefusedInline error={send.error} />}
    </FormDialog>
  );
}
