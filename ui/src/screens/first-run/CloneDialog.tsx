// Opening a project from its address.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { create } from "zustand";
import { read, useCall } from "../../api/cache";
import { pickFolder } from "../../api/shell";
import { Button } from "../../components/Button";
import { FieldRow, TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { SignIn } from "../../features/forges/SignIn";
import { openTracked } from "../../state/opening";
import { t } from "../../text/language";

const useAsked = create(() => false);
const close = () => useAsked.setState(false, true);

export const askToClone = () => useAsked.setState(true, true);

export function CloneDialog() {
  return useAsked() && <CloneForm />;
}

function CloneForm() {
  const [url, setUrl] = useState("");
  const [into, setInto] = useState("");
  const clone = useCall("project/clone", (project) => openTracked(project).then(close));
  const start = () => clone.mutate({ url, into: into.trim() || null });
  const address = clone.variables?.url ?? "";
  const site = useQuery({
    ...read("forge/find", { address }),
    enabled: clone.error?.code === "set_up_failed",
  }).data;
  return (
    <FormDialog
      label={t("Clone a project")}
      submit={t("Clone")}
      isDisabled={url.trim() === ""}
      isPending={clone.isPending}
      onSubmit={start}
      onClose={close}
    >
      <TextField
        autoFocus
        code
        label={t("Address")}
        description={t("Git signs in as it always does. Nodgate never sees your password.")}
        value={url}
        onChange={setUrl}
      />
      <FieldRow>
        <TextField
          code
          label={t("Make its folder in")}
          placeholder={t("Your home folder")}
          value={into}
          onChange={setInto}
        />
        <Button onPress={() => void pickFolder().then((folder) => folder && setInto(folder))}>
          {t("Choose…")}
        </Button>
      </FieldRow>
      {clone.error && <RefusedInline error={clone.error} />}
      {clone.error && site && <SignIn site={site} onSignedIn={start} />}
    </FormDialog>
  );
}
