// In a run of a task graph: what was verified of a step, kept apart from what its agent only says.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleHelp, CircleX } from "lucide-react";
import { useState } from "react";
import { useCall } from "../../api/cache";
import type { RunId, TaskId, TaskView } from "../../api/protocol";
import { request } from "../../api/shell";
import { Button } from "../../components/Button";
import { Details } from "../../components/Details";
import { TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { useDraft } from "../../state/drafts";
import { t } from "../../text/language";

const VERDICTS = {
  pass: { icon: CircleCheck, tone: "good" },
  fail: { icon: CircleX, tone: "bad" },
  inconclusive: { icon: CircleHelp, tone: "warn" },
} as const;

export function Verification({ run, task }: { run: RunId; task: TaskView }) {
  const params = { run, task: task.id };
  // It changes only when the task moves on, and is null for a task of any other kind of run.
  const { data } = useQuery({
    queryKey: ["graph/node", params, task.state, task.jobs.length],
    queryFn: () => request("graph/node", params),
    placeholderData: keepPreviousData,
  });
  if (!data) return null;
  const { verified, claims } = data;
  const said = claims && [
    claims.report ?? claims.summary,
    ...claims.risks.map((risk) => t("Risk: {risk}", { risk })),
    ...claims.next_steps.map((step) => t("Next: {step}", { step })),
  ];
  return (
    <>
      {verified.length > 0 && (
        <Details
          label={t("Verified: {passed} of {total}", {
            passed: verified.filter(({ verdict }) => verdict === "pass").length,
            total: verified.length,
          })}
        >
          <Rows>
            {verified.map(({ check, verdict, detail }) => (
              <Row key={check} {...VERDICTS[verdict]} title={detail} />
            ))}
          </Rows>
        </Details>
      )}
      {said && (
        <Details label={t("What the agent says")}>
          <p className="prose">{said.join("\n\n")}</p>
        </Details>
      )}
      {task.failure?.code === "missing_context" && <AddContext run={run} task={task.id} />}
    </>
  );
}

function AddContext({ run, task }: { run: RunId; task: TaskId }) {
  const [open, setOpen] = useState(false);
  const draft = useDraft(`context ${run} ${task}`, { path: "" });
  const { path } = draft.value;
  const add = useCall("task/context", () => [draft.clear(), setOpen(false)]);
  return (
    <div>
      <Button onPress={() => setOpen(true)}>{t("Add context…")}</Button>
      {open && (
        <FormDialog
          label={t("Try again with more context")}
          submit={t("Add and try again")}
          isDisabled={path.trim() === ""}
          draft={draft}
          isPending={add.isPending}
          onSubmit={() => add.mutate({ run, task, context_packs: [path.trim()] })}
          onClose={() => setOpen(false)}
        >
          <TextField
            code
            autoFocus
            label={t("File or folder in the project")}
            description={t("You are asked before it is shared.")}
            {...draft.field("path")}
          />
          {add.error && <RefusedInline error={add.error} />}
        </FormDialog>
      )}
    </div>
  );
}
