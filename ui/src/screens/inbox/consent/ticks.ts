// Which files are ticked. The state is the list of unticked paths, none of which lies inside another, so it
// stays small however many files a folder holds.

import type { SharedEntry } from "../../../api/protocol";
import { foldersAround } from "../../../text/paths";

const isInside = (path: string, folder: string) => path.startsWith(`${folder}/`);

/** Gives the tick of any path, at a cost that does not grow with how many are unticked. */
export function ticksOf(excluded: string[]): (path: string) => boolean | "mixed" {
  const [out, partly] = [new Set(excluded), new Set(excluded.flatMap(foldersAround))];
  return (path) => {
    if ([...foldersAround(path), path].some((around) => out.has(around))) return false;
    return partly.has(path) ? "mixed" : true;
  };
}

/** `listing` gives what a folder holds; the folders around a visible row have always been read. */
export function toggle(
  excluded: string[],
  path: string,
  listing: (folder: string) => SharedEntry[],
): string[] {
  const others = excluded.filter((out) => out !== path && !isInside(out, path));
  if (ticksOf(excluded)(path) !== false) return [...others, path];

  const outer = others.find((out) => isInside(path, out));
  if (outer === undefined) return others;
  // Ticking one thing in an unticked folder leaves everything else in that folder unticked.
  const neighbours = foldersAround(path)
    .filter((folder) => folder === outer || isInside(folder, outer))
    .flatMap((folder) => listing(folder).map((entry) => entry.path))
    .filter((entry) => entry !== path && !isInside(path, entry));
  return [...others.filter((out) => out !== outer), ...neighbours];
}
