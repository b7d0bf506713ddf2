// The guide, as the repository's `docs` folder has it. A page or a picture is named by its path in that folder.

const FOLDER = "../../../../docs/";

const texts = import.meta.glob<string>(["../../../../docs/guide/*.md", "../../../../docs/glossary.md"], {
  query: "?raw",
  import: "default",
  eager: true,
});
const addresses = import.meta.glob<string>("../../../../docs/images/*.png", {
  query: "?url",
  import: "default",
  eager: true,
});

const byPath = (files: Record<string, string>) =>
  new Map(Object.entries(files).map(([file, content]) => [file.slice(FOLDER.length), content]));

export const PAGES = byPath(texts);
export const PICTURES = byPath(addresses);
export const CONTENTS = "guide/README.md";

/** Where a link on a page leads: a path, and the anchor of a heading if it names one. */
export function follow(page: string, link: string) {
  const { pathname, hash } = new URL(link, `file:///${page}`);
  return { path: pathname.slice(1), anchor: hash.slice(1) };
}

/** As hosting sites make it, so that a link works both there and here. */
export const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
