// The shortest way to a first agent: a key, and nothing else to choose. The key is in no draft, since drafts are written to disk.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Form } from "react-aria-components";
import { read, useCall } from "../../api/cache";
import { Button } from "../../components/Button";
import { FieldRow, FieldStack, TextField } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { t } from "../../text/language";

// Looking starts each agent's program and a login shell, so it is not repeated at every change of focus.
export const SELDOM = { staleTime: 60_000 };

export const useWorkers = () => useQuery({ ...read("worker/list", { project: null }), ...SELDOM });

export const useLacksAgent = () => useWorkers().data?.every(({ readiness }) => readiness.state !== "ready");

export function KeyField(props: { value: string; onChange: (key: string) => void }) {
  return (
    <TextField
      code
      type="password"
      autoComplete="off"
      label={t("Your key from Anthropic or OpenAI")}
      placeholder={t("Paste it here")}
      {...props}
    />
  );
}

export function KeyNote() {
  return (
    <p className="muted small">
      {t("It is kept in your system's keyring and nowhere else. Its owner pays for each use.")}
    </p>
  );
}

export function PastedKey() {
  const [key, setKey] = useState("");
  const add = useCall("worker/add_by_key", () => setKey(""));
  const submit = (event: { preventDefault: () => void }) => {
    event.preventDefault();
    if (!add.isPending) add.mutate({ key });
  };
  return (
    <Form onSubmit={submit}>
      <FieldStack>
        <FieldRow>
          <KeyField value={key} onChange={setKey} />
          <Button type="submit" isDisabled={!key.trim()} isPending={add.isPending}>
            {t("Use this key")}
          </Button>
        </FieldRow>
        <KeyNote />
        {add.error && <RefusedInline error={add.error} />}
      </FieldStack>
    </Form>
  );
}
