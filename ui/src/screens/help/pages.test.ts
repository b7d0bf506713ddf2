// Holds the guide to the window that it describes and is shown in.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { anchorOf, CONTENTS, follow, PAGES, PICTURES } from "./pages";

const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, part]) => part);
const linksOf = (page: string) => found(PAGES.get(page), /\]\((.+?)\)/g).map((link) => follow(page, link));

test("every link leads to a page, a heading or a picture that the window has", () => {
  const isThere = ({ path, anchor }) =>
    anchor
      ? found(PAGES.get(path) ?? "", /^##? (.+)/gm).some((heading) => anchorOf(heading) === anchor)
      : PAGES.has(path) || PICTURES.has(path);
  expect([...PAGES.keys()].flatMap(linksOf).filter((link) => !isThere(link))).toEqual([]);
});

test("the contents list every page", () => {
  const listed = [CONTENTS, ...linksOf(CONTENTS).map(({ path }) => path)];
  expect(listed.sort()).toEqual([...PAGES.keys()].sort());
});

test("whatever the guide sets in bold is a text of the window, or the words before its colon", () => {
  const texts = ["window", "messages"].flatMap((name) =>
    Object.keys(
      JSON.parse(readFileSync(new URL(`../../../locales/ja/${name}.json`, import.meta.url), "utf8")),
    ),
  );
  const labels = new Set(texts.flatMap((text) => [text, text.split(/[|:]/)[0]]));
  const bold = [...PAGES.values()].flatMap((text) => found(text.replace(/\s+/g, " "), /\*\*(.+?)\*\*/g));
  expect(bold.length).toBeGreaterThan(100);
  expect(bold.filter((words) => !labels.has(words))).toEqual([]);
});
