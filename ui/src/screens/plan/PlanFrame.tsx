// The bar that stands over all that the Plan screen shows, with the ways from one to another.

import { History } from "lucide-react";
import type { ReactNode } from "react";
import type { Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Screen } from "../../components/Screen";
import { go } from "../../state/navigation";
import { t } from "../../text/language";
import { PlanPicker } from "./PlanPicker";

interface Props {
  project: Project;
  /** Of the plan file that is shown. */
  path?: string | null;
  /** Of whatever else is shown. */
  name?: string;
  status?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function PlanFrame({ project, path = null, name, status, actions, children }: Props) {
  const detail = (
    <>
      <PlanPicker project={project} path={path} shown={name} />
      <Button
        variant="quiet"
        icon={History}
        aria-label={t("History")}
        onPress={() => go({ screen: "runs" })}
      />
      {status}
    </>
  );
  return (
    <Screen title={t("Plan")} detail={detail} actions={actions}>
      {children}
    </Screen>
  );
}
