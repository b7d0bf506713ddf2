// Takes each agent's capabilities from another tool's `workers.json`.

import { useMutation } from "@tanstack/react-query";
import { FileJson } from "lucide-react";
import { FileTrigger } from "react-aria-components";
import { call } from "../../api/cache";
import { readText } from "../../api/files";
import type { ProjectId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { RefusedInline } from "../../components/Refused";
import { t } from "../../text/language";

export function useImport(project: ProjectId) {
  const { data, error, isPending, mutate } = useMutation({
    mutationFn: async (file: File) => call("profile/import", { project, text: await readText(file) }),
  });
  const button = (
    <FileTrigger acceptedFileTypes={[".json"]} onSelect={(files) => files?.[0] && mutate(files[0])}>
      <Button variant="quiet" icon={FileJson} isPending={isPending}>
        {t("Import from a file…")}
      </Button>
    </FileTrigger>
  );
  const whole = data?.every(([, name]) => name !== null);
  const outcome = error ? (
    <RefusedInline error={error} />
  ) : (
    data && (
      <div role="status">
        <Callout tone={whole ? "good" : "warn"} title={t("The file was read")}>
          {data.map(([id, name]) => (
            <p key={id}>
              {name === null
                ? t("{id} was left out. Add an agent with that name, and import again.", { id })
                : t("{name} now has the capabilities of {id}.", { name, id })}
            </p>
          ))}
        </Callout>
      </div>
    )
  );
  return { button, outcome };
}
