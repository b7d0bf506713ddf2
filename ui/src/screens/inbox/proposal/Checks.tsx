// A change's checks, and the way to run a flaky one again.

import { isShown, useCall } from "../../../api/cache";
import type { CheckResult, ItemId } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { CheckRow } from "../../../components/CheckRow";
import { RefusedInline } from "../../../components/Refused";
import { unlessMoved } from "../../../state/navigation";
import { t } from "../../../text/language";
import { awaitReturn } from "../decision";

/** `undecided` is the change's item, for as long as it waits for a decision. */
export function Checks({ checks, undecided }: { checks: CheckResult[]; undecided?: ItemId }) {
  const flaky = checks.find(({ remark }) => remark === "flaky");
  return checks.map((check) => (
    <CheckRow key={check.job} check={check}>
      {check.remark === "already_failing" && (
        <p className="muted">
          {t("It fails in the same way without this change, so the failure is the branch's.")}
        </p>
      )}
      {check === flaky && undecided && <Recheck item={undecided} />}
    </CheckRow>
  ));
}

function Recheck({ item }: { item: ItemId }) {
  const recheck = useCall("proposal/recheck");
  // An event can take the button away before the reply comes.
  const start = () =>
    recheck.mutateAsync({ item }).then(
      unlessMoved(() => awaitReturn(item)),
      isShown,
    );
  return (
    <>
      <div>
        <Button isPending={recheck.isPending} onPress={start}>
          {t("Run the checks again")}
        </Button>
      </div>
      {recheck.error && <RefusedInline error={recheck.error} />}
    </>
  );
}
