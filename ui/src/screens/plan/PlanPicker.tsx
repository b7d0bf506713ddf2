// What the Plan screen shows, and the way to each plan, a new one, a task graph and the earlier runs.

import { useQuery } from "@tanstack/react-query";
import { Check, ChevronsUpDown, FileText, History, Network, Plus } from "lucide-react";
import { useState } from "react";
import { MenuTrigger, Separator } from "react-aria-components";
import { read, useCall } from "../../api/cache";
import type { Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { MenuItem, PopupMenu } from "../../components/Overlay";
import { go } from "../../state/navigation";
import { choosePlan } from "../../state/openPlan";
import { t } from "../../text/language";
import { NameDialog } from "./NameDialog";

interface Props {
  project: Project;
  path: string | null;
  /** The name of what is shown in place of a plan file. */
  shown?: string;
}

export function PlanPicker({ project, path, shown }: Props) {
  const label = shown ?? path;
  const open = (plan: string) => {
    choosePlan(project, plan);
    go({ screen: "plan" });
  };
  const plans = useQuery(read("plan/list", { project: project.id }));
  const [naming, setNaming] = useState(false);
  const create = useCall("plan/create", (file) => {
    open(file.path);
    setNaming(false);
  });
  const askName = () => {
    create.reset();
    setNaming(true);
  };
  return (
    <>
      <MenuTrigger onOpenChange={(open) => open && plans.refetch()}>
        <Button variant="quiet" aria-label={label ? t("Plan: {path}", { path: label }) : t("Plans")}>
          <span className="truncate" style={{ maxWidth: 220 }}>
            {label ?? t("Plans")}
          </span>
          <ChevronsUpDown />
        </Button>
        <PopupMenu>
          {plans.data?.map((plan) => (
            <MenuItem
              key={plan.path}
              icon={plan.path === path ? Check : FileText}
              label={plan.name ?? plan.path}
              aside={plan.name && plan.path}
              onAction={() => open(plan.path)}
            />
          ))}
          {!!plans.data?.length && <Separator />}
          <MenuItem icon={Plus} label={t("New plan…")} onAction={askName} />
          <MenuItem
            icon={Network}
            label={t("Open a plan from an agent…")}
            aside={t("Steps that an agent wrote")}
            onAction={() => go({ screen: "graph" })}
          />
          <MenuItem icon={History} label={t("History")} onAction={() => go({ screen: "runs" })} />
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
