// A list of findings or of drafted tasks, for the person to choose from.

import { useState } from "react";
import { refresh, useCall } from "../../api/cache";
import type { ItemId } from "../../api/protocol";

/** Everything starts ticked. */
export function useTicks(item: ItemId, length: number, onSuccess?: () => void) {
  const [chosen, setChosen] = useState(() => Array.from({ length }, (_, at) => at));
  const choose = useCall("item/choose", () => Promise.all([refresh("plan/read"), refresh("plan/list")]));
  const button = (chosen: number[]) => ({
    isDisabled: choose.isPending,
    onPress: () => choose.mutate({ item, chosen, plan: null }, { onSuccess }),
  });
  return {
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
