// Who makes the commits, as two fields of a form.

import type { Identity } from "../../api/protocol";
import { TextField } from "../../components/Fields";
import { t } from "../../text/language";

export const NOBODY: Identity = { name: "", email: "" };

export const isFilledIn = ({ name, email }: Identity) => name.trim() !== "" && email.trim() !== "";

export function IdentityFields({
  value,
  onChange,
}: {
  value: Identity;
  onChange: (value: Identity) => void;
}) {
  return (
    <>
      <p className="muted">
        {t(
          "Every commit says who made it. Nodgate uses these wherever git has none, and leaves git's own settings alone.",
        )}
      </p>
      <TextField
        autoFocus
        label={t("Name|of a person")}
        value={value.name}
        onChange={(name) => onChange({ ...value, name })}
      />
      <TextField
        label={t("E-mail")}
        value={value.email}
        onChange={(email) => onChange({ ...value, email })}
      />
    </>
  );
}
