// A number of dollars or of things, which may be left blank. Its form is not sent while it cannot be read.

import { useState } from "react";
import { readCount, readDollars, refusalOf } from "../text/amounts";
import { t } from "../text/language";
import { TextField } from "./Fields";

// One spelling in every language, so that what is shown always reads back as the same amount.
const DOLLARS = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  maximumFractionDigits: 8,
});
const COUNT = new Intl.NumberFormat("en-US");

interface Props {
  label: string;
  dollars?: boolean;
  placeholder?: string;
  value: number | null;
  onChange: (value: number | null) => void;
}

export function AmountField({ label, dollars, placeholder, value, onChange }: Props) {
  const [typed, setTyped] = useState<string>();
  const read = dollars ? readDollars : readCount;
  const expected = dollars
    ? t("Type an amount of dollars, such as 5 or 0.50.")
    : t("Type a whole number, such as 8, 500k or 1.5M.");
  const refusal = (text: string) => refusalOf(text, read, expected);
  const text = typed ?? (value === null ? "" : (dollars ? DOLLARS : COUNT).format(value));
  const change = (text: string) => {
    setTyped(text);
    const amount = text.trim() ? read(text) : null;
    if (typeof amount !== "string") onChange(amount);
  };
  return (
    <TextField
      label={label}
      placeholder={placeholder}
      value={text}
      validate={refusal}
      onChange={change}
      onBlur={() => refusal(text) || setTyped(undefined)}
    />
  );
}
