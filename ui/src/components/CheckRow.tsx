// One command's result, with its output a click away.

import { type ReactNode, useState } from "react";
import type { CheckResult } from "../api/protocol";
import { duration } from "../text/format";
import { t } from "../text/language";
import { Button } from "./Button";
import { CHECK_OUTCOMES, outcomeOf } from "./checks";
import { Row } from "./Rows";
import type { Look } from "./Status";
import { Transcript } from "./Transcript";
import { Well } from "./Well";

interface Props {
  check: CheckResult;
  /** In place of how its outcome usually looks. */
  look?: Partial<Look>;
  startsOpen?: boolean;
  children?: ReactNode;
}

export function CheckRow({ check, look, startsOpen = false, children }: Props) {
  const [open, setOpen] = useState(startsOpen);
  const { command, duration_ms, job, remark } = check;
  const { icon, tone, label } = { ...CHECK_OUTCOMES()[outcomeOf(check)], ...look };
  const show = remark === "flaky" ? t("Show the failure") : t("Show output");
  return (
    <Row
      icon={icon}
      tone={tone}
      title={label}
      detail={
        <span className="muted">
          <code>{command}</code>, {duration(duration_ms)}
        </span>
      }
      aside={
        <Button variant="quiet" aria-expanded={open} onPress={() => setOpen(!open)}>
          {open ? t("Hide output") : show}
        </Button>
      }
    >
      {children}
      {open && (
        <Well>
          <Transcript job={job} label={t("Output of {command}", { command })} />
        </Well>
      )}
    </Row>
  );
}
