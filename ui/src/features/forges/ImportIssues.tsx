// Picking a site's issues, or pasting their addresses, to have them as tasks.

import { useQuery } from "@tanstack/react-query";
import { CircleDot } from "lucide-react";
import { useState } from "react";
import { read, useCall } from "../../api/cache";
import type { ImportedIssue, IssueListing, ProjectId } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Checkbox, NoteField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { SearchField } from "../../components/SearchField";
import { ListWell } from "../../components/Well";
import { useDraft } from "../../state/drafts";
import { t } from "../../text/language";
import { SignIn } from "./SignIn";

interface Props {
  project: ProjectId;
  plan: string | null;
}

export function ImportButton(props: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="quiet" icon={CircleDot} onPress={() => setOpen(true)}>
        {t("Import issues")}
      </Button>
      {open && <ImportIssues {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

const remarks = (imported: ImportedIssue[]) =>
  imported.flatMap(({ task, warnings }) =>
    warnings.map((title) => t("Task {task}: {title}", { task, title })),
  );

function ImportIssues({ project, plan, onClose }: Props & { onClose: () => void }) {
  const draft = useDraft(`issues ${project}`, { ticked: [] as string[], pasted: "" });
  const { ticked, pasted } = draft.value;
  const [search, setSearch] = useState("");
  const site = useQuery(read("forge/read", { project })).data;
  const issues = useQuery({ ...read("issue/list", { project }), enabled: !!site });
  const add = useCall("issue/import", (imported) => [
    draft.clear(),
    remarks(imported).length === 0 && onClose(),
  ]);
  const addresses = [...ticked, ...pasted.split(/[\s,]+/).filter(Boolean)];
  const isTicked = new Set(ticked);
  const tick = (some: IssueListing[], on: boolean) => {
    const now = new Set(ticked);
    for (const { address } of some) now[on ? "add" : "delete"](address);
    draft.change({ ticked: [...now] });
  };
  const words = search.toLocaleLowerCase();
  const shown = issues.data?.filter(({ number, title }) =>
    `#${number} ${title}`.toLocaleLowerCase().includes(words),
  );
  const needsSignIn = site && issues.error?.code === "forge_sign_in";
  return (
    <FormDialog
      label={t("Import issues")}
      submit={t("Add to the plan")}
      draft={draft}
      isDisabled={addresses.length === 0}
      isPending={add.isPending}
      onSubmit={() => add.mutate({ project, plan, addresses })}
      onClose={onClose}
    >
      {needsSignIn && <p>{t("To see the issues, sign in to the project's site.")}</p>}
      {needsSignIn && <SignIn site={site} />}
      {issues.error && !needsSignIn && <RefusedInline error={issues.error} onRetry={issues.refetch} />}
      {issues.isLoading && <p className="muted">{t("Loading…")}</p>}
      {shown && <SearchField label={t("Search")} onSearch={setSearch} />}
      {shown?.length === 0 && <p className="muted">{t("There is no such open issue.")}</p>}
      {/* The list has the latest first, and the plan gets the oldest first. */}
      {shown && shown.length > 1 && (
        <Checkbox
          isSelected={shown.every(({ address }) => isTicked.has(address))}
          onChange={(on) => tick(shown.toReversed(), on)}
        >
          {t("All {count} in this list", { count: shown.length })}
        </Checkbox>
      )}
      {shown && shown.length > 0 && (
        <ListWell role="list" label={t("Open issues")} rows={shown} rowKey={({ address }) => address}>
          {(issue) => (
            <Checkbox isSelected={isTicked.has(issue.address)} onChange={(on) => tick([issue], on)}>
              <span className="truncate">{`#${issue.number} ${issue.title}`}</span>
            </Checkbox>
          )}
        </ListWell>
      )}
      <NoteField label={t("Or paste the addresses of issues")} {...draft.field("pasted")} />
      {add.error && <RefusedInline error={add.error} />}
      {add.data && (
        <p role="status" className="prose">
          {[t("They are in the plan."), ...remarks(add.data)].join("\n")}
        </p>
      )}
    </FormDialog>
  );
}
