// Stands between the person and a push whose commits seem to hold a secret.

import { list } from "../text/format";
import { t } from "../text/language";
import { Callout } from "./Callout";
import { Checkbox } from "./Fields";

/** A push waits until every one of the `secrets` is `released`. */
export const isHeldBack = (secrets: string[], released: string[]) =>
  secrets.some((path) => !released.includes(path));

interface Props {
  secrets: string[];
  released: string[];
  onChange: (released: string[]) => void;
}

export function SecretsRelease({ secrets, released, onChange }: Props) {
  if (secrets.length === 0) return null;
  return (
    <Callout tone="warn" title={t("A key or password seems to be in {files}", { files: list(secrets) })}>
      <p>
        {t(
          "If it is a real one, have its provider replace it first. Taking it out of the file now does not keep it back, since earlier commits are sent too.",
        )}
      </p>
      <Checkbox isSelected={!isHeldBack(secrets, released)} onChange={(on) => onChange(on ? secrets : [])}>
        {t("It is no secret, or no longer works")}
      </Checkbox>
    </Callout>
  );
}
