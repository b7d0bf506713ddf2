// Keeps the window in the language that the daemon speaks, which is where the person's choice is kept.

import { speak, useLocale } from "../text/language";
import { cache, call, read } from "./cache";
import type { Lang, LanguageChoice } from "./protocol";

export const ownLanguage = read("language/get", {});

/** Each in its own words, so that it can be found from any other. */
export const LANGUAGES: Record<Lang, string> = { en: "English", zh: "简体中文", ja: "日本語" };

useLocale.subscribe((locale) => {
  document.documentElement.lang = locale;
  // The daemon's replies hold words too.
  void cache.invalidateQueries();
});

/** If the daemon cannot be asked, the system's language is the best guess for saying so. */
export async function followLanguage() {
  const system = (["zh", "ja"] as const).find((language) => navigator.language.startsWith(language));
  const known = await cache.fetchQuery(ownLanguage).catch(() => cache.getQueryData(ownLanguage.queryKey));
  await speak(known?.effective ?? system ?? "en");
}

export async function chooseLanguage(chosen: LanguageChoice) {
  const language = await call("language/set", { chosen });
  cache.setQueryData(ownLanguage.queryKey, language);
  await speak(language.effective);
}
