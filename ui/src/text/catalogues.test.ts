// Reads the page's source, and holds the catalogues to it.

import { readdirSync, readFileSync } from "node:fs";
import { parseSync } from "vite";
import { expect, test } from "vitest";

// biome-ignore lint/suspicious/noExplicitAny: a node of a syntax tree, of any kind
type Node = Record<string, any>;

/** Names, and what the browser calls keys and dragged files. */
const UNTRANSLATED =
  /^(Anthropic|Claude Code|Codex|Cursor|English|OpenAI|PostgreSQL|Redis|Mac|Ctrl |Enter|Escape|Delete|Backspace|Files|(Arrow|Page)(Up|Down|Left|Right))$/;
const WORDS = /^[A-Z][a-z]|\b[a-z]{2,}[,.]? [a-z]{2,}\b[,.]? [a-z]{2,}\b/;
const READ_ALOUD = ["aria-label", "alt", "label", "title", "description"];

const namesIn = (text: string) => [...new Set(text.match(/\{\w+\}|\$(?!\w)/g))].sort();

function survey(file: string, source: string) {
  const found = { keys: [] as string[], faults: [] as string[] };
  const fault = (what: string) => found.faults.push(`${file}: ${what}`);

  const visit = (node: Node, inFunction: boolean) => {
    if (/^(Import|TSLiteralType)/.test(node.type) || node.name?.name === "className") return;
    const marks = node.type === "CallExpression" && ["t", "plural"].includes(node.callee.name);
    const texts: Node[] = marks ? node.arguments.slice(...(node.callee.name === "t" ? [0, 1] : [1, 3])) : [];
    if (marks) {
      const [first, key] = [texts[0]?.value, texts.at(-1)?.value];
      if (typeof first !== "string" || typeof key !== "string") return fault("a key is not written out");
      if (!inFunction) fault(`"${key}" is read only once, outside worded()`);
      if (namesIn(first).some((name) => !key.includes(name))) fault(`"${first}" has no value for a name`);
      found.keys.push(key);
    }

    const text = node.type === "TemplateElement" ? node.value.cooked : node.value;
    const bare =
      node.type === "JSXText"
        ? /\p{L}{2}/u.test(text)
        : typeof text === "string" && WORDS.test(text) && !UNTRANSLATED.test(text);
    if (bare) fault(`"${text.trim()}" is bare`);
    if (node.type === "JSXAttribute" && READ_ALOUD.includes(node.name.name) && node.value.value)
      return fault(`"${node.value.value}" is bare`);

    for (const child of Object.values(node).flat()) {
      if (child === node.key && !node.computed) continue;
      if (child?.type && !texts.includes(child)) visit(child, inFunction || /Function/.test(node.type));
    }
  };
  visit(parseSync(file, source).program, false);
  return found;
}

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const surveys = readdirSync(new URL("..", import.meta.url), { recursive: true, encoding: "utf8" })
  .filter((file) => /(?<!\.test|protocol)\.tsx?$/.test(file))
  .map((file) => survey(file, read(`src/${file}`)));
const keys = new Set(surveys.flatMap(({ keys }) => keys));

test("the survey notices each way to leave text in English", () => {
  const source = `const TABLE = { one: t("Once") };
    const view = () => <p title="tip">words {t(name)} {ok ? "Yes" : t("No")} {plural(n, "{a} cat", "cats")}</p>`;
  expect(survey("a.tsx", source)).toEqual({
    keys: ["Once", "No", "cats"],
    faults: [
      'a.tsx: "Once" is read only once, outside worded()',
      'a.tsx: "tip" is bare',
      'a.tsx: "words" is bare',
      "a.tsx: a key is not written out",
      'a.tsx: "Yes" is bare',
      'a.tsx: "{a} cat" has no value for a name',
    ],
  });
});

test("all that a person reads is marked for translation", () => {
  expect(surveys.flatMap(({ faults }) => faults)).toEqual([]);
});

test.each(["zh", "ja"])("the %s catalogue has the page's texts and no others", (language) => {
  const catalogue: Record<string, string> = JSON.parse(read(`locales/${language}/window.json`));
  const own = Object.keys(catalogue);
  expect({
    missing: [...keys].filter((key) => !catalogue[key]),
    unused: own.filter((key) => !keys.has(key)),
    otherNames: own.filter((key) => namesIn(key).join() !== namesIn(catalogue[key]).join()),
    outOfOrder: own.filter((key, at) => at > 0 && key < own[at - 1]),
  }).toEqual({ missing: [], unused: [], otherNames: [], outOfOrder: [] });
});
