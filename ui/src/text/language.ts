// The window's words in the person's language. The English text is the key, and stays in the source; the
// catalogues are `locales/*/window.json`. A change of language draws the page again, and so loses nothing.

import { create } from "zustand";
import type { Lang } from "../api/protocol";

/** As Intl, the library's controls and the choice of fonts know them. */
const LOCALES: Record<Lang, string> = { en: "en", zh: "zh-CN", ja: "ja" };

type Names<Text> = Text extends `${string}{${infer Name}}${infer Rest}` ? Name | Names<Rest> : never;
type Values<Name extends string> = [Name] extends [never] ? [] : [Record<Name, string | number>];

const PLACEHOLDER = /\{(\w+)\}/g;

let catalogue: Record<string, string> = {};

/** The root follows it. So must a memoised component that shows words. */
export const useLocale = create(() => LOCALES.en);

/** Reads that language's catalogue alone. */
export async function speak(language: Lang) {
  catalogue = language === "en" ? {} : (await import(`../../locales/${language}/window.json`)).default;
  useLocale.setState(LOCALES[language], true);
}

/** The same English can need two translations. What follows a bar tells them apart, and is never shown. */
function translate(text: string, values: Record<string, string | number> = {}): string {
  const words = catalogue[text] ?? (text.split("|", 1)[0] as string);
  return words.replace(PLACEHOLDER, (whole, name) => String(values[name] ?? whole));
}

export function t<Text extends string>(text: Text, ...[values]: Values<Names<Text>>): string {
  return translate(text, values);
}

/** Only English has a singular, so only `many` is in the catalogues. */
export function plural<Many extends string>(
  count: number,
  one: string,
  many: Many,
  ...[values]: Values<Exclude<Names<Many>, "count">>
): string {
  const text = count === 1 && useLocale.getState() === LOCALES.en ? one : many;
  return translate(text, { ...values, count: formats().count.format(count) });
}

/** For a table of words at the top of a file. Calling it gives the table in the present language. */
export function worded<Table>(make: (locale: string) => Table): () => Table {
  const tables = new Map<string, Table>();
  return () => {
    const locale = useLocale.getState();
    if (!tables.has(locale)) tables.set(locale, make(locale));
    return tables.get(locale) as Table;
  };
}

/** The keys of such a table. */
export type KeyOf<Worded extends () => object> = keyof ReturnType<Worded>;

const formats = worded((locale) => ({ count: new Intl.NumberFormat(locale) }));
