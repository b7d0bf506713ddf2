// What the person has chosen on a consent sheet. It is a draft, or a file that they had unticked would be shared
// after all once they come back.

import { useMemo } from "react";
import { useListings } from "../../../api/listings";
import type { ConsentChoices, Item, SharedEntry, Sheet } from "../../../api/protocol";
import { itemKey, useDraft } from "../../../state/drafts";
import { foldersAround } from "../../../text/paths";
import { ticksOf, toggle } from "./ticks";

const NOTHING_CHOSEN: ConsentChoices = {
  excluded: [],
  released: [],
  setup_files: [],
  registry_tokens: [],
  personal: [],
  withheld_to: [],
  history: false,
  unconfined: false,
  remember: false,
  answers: { priority: null, sequential: false, skipped_spikes: [], left_out: [] },
};

export function useChoices(item: Item, shown: Partial<ConsentChoices> = {}) {
  const {
    value: choices,
    change: choose,
    clear,
  } = useDraft(`consent ${itemKey(item)}`, { ...NOTHING_CHOSEN, ...shown });
  const include = (
    list: "excluded" | "released" | "setup_files" | "registry_tokens" | "personal" | "withheld_to",
    path: string,
    on: boolean,
  ) => choose({ [list]: [...choices[list].filter((other) => other !== path), ...(on ? [path] : [])] });
  return { choices, choose, include, settle: { yes: clear, no: clear } };
}

export function useSelection(item: Item, sheet: Sheet) {
  // Unticks belong to the project until a sheet is accepted, so they outlast one that is refused or replaced.
  const unsent = useDraft(`unticked ${item.project}`, { paths: NOTHING_CHOSEN.excluded });
  const { paths } = unsent.value;
  const { choices, choose, include, settle } = useChoices(item, {
    excluded: useMemo(() => [...new Set([...sheet.excluded, ...paths])], [sheet, paths]),
    released: sheet.released,
    history: sheet.history,
    withheld_to: sheet.runners.filter(({ withheld }) => withheld).map(({ id }) => id),
    personal: sheet.personal.filter(({ ticked }) => ticked).map(({ id }) => id),
  });
  const { excluded } = choices;

  // The folders around what starts unticked are read too, since the totals need its size.
  const listings = useListings({ item: item.id }, () => excluded.flatMap(foldersAround));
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
    toggle: (path: string) => {
      const next = toggle(excluded, path, (folder) => entries.get(folder) ?? []);
      choose({ excluded: next });
      unsent.change({ paths: next.filter((out) => !sheet.excluded.includes(out)) });
    },
  };
  const yes = () => {
    settle.yes();
    if (!sheet.granted) unsent.clear();
  };
  return { choices, choose, include, settle: { ...settle, yes }, files, bytes, listings, ticks };
}

function sum(entries: SharedEntry[], key: "files" | "bytes"): number {
  return entries.reduce((total, entry) => total + entry[key], 0);
}
