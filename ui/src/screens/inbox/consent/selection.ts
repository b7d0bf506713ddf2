// What the person has chosen on a consent sheet. It outlasts a look at another item, or a file that they had
// unticked would be shared after all.

import { useMemo } from "react";
import { create } from "zustand";
import { useListings } from "../../../api/listings";
import type { ConsentChoices, ItemId, SharedEntry, Sheet } from "../../../api/protocol";
import { foldersAround } from "../../../text/paths";
import { ticksOf, toggle } from "./ticks";

const useChosen = create<Record<ItemId, Partial<ConsentChoices>>>(() => ({}));

export function useChoices(item: ItemId, shown: Partial<ConsentChoices> = {}) {
  const chosen = useChosen((all) => all[item]);
  const choose = (change: Partial<ConsentChoices>) =>
    useChosen.setState({ [item]: { ...chosen, ...change } });
  const choices: ConsentChoices = {
    excluded: [],
    released: [],
    setup_files: [],
    registry_tokens: [],
    history: false,
    unconfined: false,
    remember: false,
    answers: { priority: null, sequential: false, skipped_spikes: [], left_out: [] },
    ...shown,
    ...chosen,
  };
  const include = (
    list: "excluded" | "released" | "setup_files" | "registry_tokens",
    path: string,
    on: boolean,
  ) => choose({ [list]: [...choices[list].filter((other) => other !== path), ...(on ? [path] : [])] });
  return { choices, choose, include };
}

export function useSelection(item: ItemId, sheet: Sheet) {
  const { choices, choose, include } = useChoices(item, {
    excluded: sheet.excluded,
    released: sheet.released,
    history: sheet.history,
  });
  const { excluded } = choices;

  // The folders around what starts unticked are read too, since the totals need its size.
  const listings = useListings({ item }, () => excluded.flatMap(foldersAround));
  const { entries } = listings;
  const { files, bytes } = useMemo(() => {
    const top = entries.get("");
    if (!top) return sheet;
    const out = new Set(excluded);
    const unticked = [...entries.values()].flatMap((list) => list?.filter(({ path }) => out.has(path)) ?? []);
    const total = (key: "files" | "bytes") => sum(top, key) - sum(unticked, key);
    return { files: total("files"), bytes: total("bytes") };
  }, [entries, excluded, sheet]);

  const ticks = {
    of: useMemo(() => ticksOf(excluded), [excluded]),
    toggle: (path: string) =>
      choose({ excluded: toggle(excluded, path, (folder) => entries.get(folder) ?? []) }),
  };
  return { choices, choose, include, files, bytes, listings, ticks };
}

function sum(entries: SharedEntry[], key: "files" | "bytes"): number {
  return entries.reduce((total, entry) => total + entry[key], 0);
}
