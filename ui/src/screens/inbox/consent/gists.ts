// The one line that stands for each folded part of a consent sheet. Whatever widens the consent is in it.

import type { ConsentChoices, Sheet } from "../../../api/protocol";
import { firstFew, size } from "../../../text/format";
import { plural, t } from "../../../text/language";

export function gistOfFiles(files: number, bytes: number, { released, history }: ConsentChoices): string {
  const total =
    released.length > 0
      ? plural(
          files,
          "{count} file, {size}; {released} released below",
          "{count} files, {size}; {released} released below",
          { size: size(bytes), released: released.length },
        )
      : plural(files, "{count} file, {size}", "{count} files, {size}", { size: size(bytes) });
  return history ? t("{files}, and the branch's earlier commits", { files: total }) : total;
}

export function gistOfLeftOut({ withheld }: Sheet, { released, excluded }: ConsentChoices): string {
  const kept = withheld.filter(({ path }) => !released.includes(path));
  const names = kept.map(({ path, masked }) => (masked ? t("the secrets in {path}", { path }) : path));
  const all = [...new Set([...excluded, ...names])];
  return all.length > 0 ? firstFew(all, 3) : t("Nothing.");
}

export function gistOfHosts({ hosts, project_hosts, unconfined }: Sheet): string {
  if (unconfined) return t("Anywhere, since there is no sandbox");
  const all = [...new Set([...hosts.map(({ host }) => host), ...project_hosts])];
  return all.length > 0 ? firstFew(all, 3) : t("Nowhere else");
}

export function gistOfExtras({ personal, setup_files, registry_tokens }: ConsentChoices): string {
  const ticked = personal.length + setup_files.length + registry_tokens.length;
  return ticked > 0 ? t("{count} ticked", { count: ticked }) : t("None is ticked");
}

export function gistOfCommands({ commands }: Sheet): string {
  const own = [...new Set(commands.map(({ command }) => command))];
  return plural(own.length, "{count} command", "{count} commands");
}

export function gistOfProtection({ not_enforced }: Sheet): string {
  return not_enforced.length > 0
    ? plural(not_enforced.length, "{count} thing is not enforced", "{count} things are not enforced")
    : t("All of this is enforced");
}
