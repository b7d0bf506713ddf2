// Holds the page's folders to their layers.

import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

/** Each may import itself and those before it. */
const LAYERS = ["styles", "text", "api", "state", "components", "features", "screens", "app", "main.tsx"];
/** In these, no folder imports another. */
const APART = ["features", "screens"];

function faultsOf(file: string, source: string): string[] {
  const paths = [...source.matchAll(/(?:from |import\(?) ?"(\.[^"]+)"/g)].map((found) => found[1]);
  return paths.flatMap((path) => {
    const target = posix.join(posix.dirname(file), path);
    const [[layer, folder], [itsLayer, itsFolder]] = [file.split("/"), target.split("/")];
    const upwards = LAYERS.indexOf(itsLayer) > LAYERS.indexOf(layer) && target !== "api/protocol";
    const sideways = layer === itsLayer && APART.includes(layer) && folder !== itsFolder;
    const foreignStyles = target.endsWith(".module.css") && posix.dirname(target) !== posix.dirname(file);
    return upwards || sideways || foreignStyles ? `${file} imports ${target}` : [];
  });
}

test("an import upwards, of another screen or of another folder's styles is noticed", () => {
  const paths = [
    "../../app/zoom",
    "../runs/Report",
    "../../components/Well.module.css",
    "../../state/drafts",
    "./file",
  ];
  expect(faultsOf("screens/plan/a.ts", paths.map((path) => `import a from "${path}";`).join("\n"))).toEqual([
    "screens/plan/a.ts imports app/zoom",
    "screens/plan/a.ts imports screens/runs/Report",
    "screens/plan/a.ts imports components/Well.module.css",
  ]);
});

test("every file keeps to its layer", () => {
  const files = readdirSync(new URL(".", import.meta.url), { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file));
  expect(files.filter((file) => !LAYERS.includes(file.split("/")[0]))).toEqual([]);
  expect(
    files.flatMap((file) => faultsOf(file, readFileSync(new URL(file, import.meta.url), "utf8"))),
  ).toEqual([]);
});
