// A list of findings or of drafted tasks, for the person to choose from.

import { useCall } from "../../api/cache";
import { useProjects } from "../../api/lists";
import type { Item } from "../../api/protocol";
import { itemKey, useDraft } from "../../state/drafts";
import { useOpenPlan } from "../../state/openPlan";

/** Everything starts ticked. Tasks that are kept go into the plan that their project has open. */
export function useTicks(item: Item, length: number, onSuccess?: () => void) {
  const draft = useDraft(`ticks ${itemKey(item)}`, { chosen: Array.from({ length }, (_, at) => at) });
  const { value: chosen, onChange: setChosen } = draft.field("chosen");
  const plan = useOpenPlan(useProjects().find(({ id }) => id === item.project));
  const choose = useCall("item/choose", draft.clear);
  const button = (chosen: number[]) => ({
    isDisabled: choose.isPending,
    onPress: () => choose.mutate({ item: item.id, chosen, plan }, { onSuccess }),
  });
  return {
    plan,
    ticked: chosen.length,
    error: choose.error,
    box: (at: number) => ({
      isSelected: chosen.includes(at),
      onChange: (on: boolean) => setChosen(on ? [...chosen, at] : chosen.filter((other) => other !== at)),
    }),
    none: button([]),
    some: { ...button(chosen), isDisabled: choose.isPending || chosen.length === 0 },
  };
}

export type Ticks = ReturnType<typeof useTicks>;
