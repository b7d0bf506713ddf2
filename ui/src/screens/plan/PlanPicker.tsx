// Which of the project's plans is open, and the way to one more.

import { useQuery } from "@tanstack/react-query";
import { Check, ChevronsUpDown, FileText, Plus } from "lucide-react";
import { useState } from "react";
import { MenuTrigger, Separator } from "react-aria-components";
import { read, useCall } from "../../api/cache";
import type { Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { MenuItem, PopupMenu } from "../../components/Overlay";
import { choosePlan } from "../../state/openPlan";
import { t } from "../../text/language";
import { NameDialog } from "./NameDialog";

export function PlanPicker({ project, path }: { project: Project; path: string | null }) {
  const plans = useQuery(read("plan/list", { project: project.id }));
  const [naming, setNaming] = useState(false);
  const create = useCall("plan/create", (file) => {
    choosePlan(project, file.path);
    setNaming(false);
  });
  const askName = () => {
    create.reset();
    setNaming(true);
  };
  return (
    <>
      <MenuTrigger onOpenChange={(open) => open && plans.refetch()}>
        <Button variant="quiet" aria-label={path ? t("Plan: {path}", { path }) : t("Plans")}>
          {path ?? t("Plans")}
          <ChevronsUpDown />
        </Button>
        <PopupMenu>
          {plans.data?.map((plan) => (
            <MenuItem
              key={plan.path}
              icon={plan.path === path ? Check : FileText}
              label={plan.name ?? plan.path}
              aside={plan.name && plan.path}
              onAction={() => choosePlan(project, plan.path)}
            />
          ))}
          <Separator />
          <MenuItem icon={Plus} label={t("New plan…")} onAction={askName} />
        </PopupMenu>
      </MenuTrigger>
      {naming && (
        <NameDialog
          title={t("New plan")}
          draft={`new-plan ${project.id}`}
          action={t("Create")}
          error={create.error}
          onName={(name) => create.mutateAsync({ project: project.id, name })}
          onClose={() => setNaming(false)}
        />
      )}
    </>
  );
}
