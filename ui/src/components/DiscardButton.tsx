// Discards a form's draft, if it has one. The foot of the window then offers it back.

import { discard } from "../state/discarded";
import type { Draft } from "../state/drafts";
import { t } from "../text/language";
import { Button } from "./Button";

export function DiscardButton({ draft, onDiscarded }: { draft: Draft; onDiscarded?: () => void }) {
  const press = () => {
    discard(draft.key);
    onDiscarded?.();
  };
  return (
    draft.edited && (
      <Button variant="quiet" onPress={press}>
        {t("Discard my edits")}
      </Button>
    )
  );
}
