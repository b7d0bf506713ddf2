// The more thorough ways to meet a wish: a contract run, one of its steps alone, or an autonomous session.

import { useState } from "react";
import { useCall } from "../../api/cache";
import type { Project, ProjectId, RunView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Checkbox, Choice, NoteField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { useWish } from "../../state/drafts";
import { goToRun, unlessMoved } from "../../state/navigation";
import { useOpenPlan } from "../../state/openPlan";
import { useRunOptions } from "../../state/runOptions";
import { type KeyOf, t, worded } from "../../text/language";

const WAYS = worded(
  () =>
    ({
      run: [
        t("Plan it and build it"),
        t(
          "You first agree on what will be built, and when it is done. A larger wish becomes tasks for the plan.",
        ),
      ],
      plan: [t("Only plan it"), t("Ends with an agreement that you can have built later.")],
      build: [
        t("Build what was last agreed"),
        t("Builds and checks the one that you last accepted. You have it reviewed afterwards."),
      ],
      evaluate: [
        t("Review my latest changes"),
        t("Three reviews of your edits or last commit. Fixes wait for your approval."),
      ],
      auto: [
        t("Work towards the long-term goals"),
        t("An agent picks one task after another, within the project's limits."),
      ],
    }) satisfies Record<string, [string, string]>,
);

export function OtherWaysButton({ project }: { project: Project }) {
  const [open, setOpen] = useState(false);
  const plan = useOpenPlan(project);
  return (
    <>
      <Button variant="quiet" onPress={() => setOpen(true)}>
        {t("Other ways…")}
      </Button>
      {open && <OtherWays project={project.id} plan={plan} onClose={() => setOpen(false)} />}
    </>
  );
}

interface Props {
  project: ProjectId;
  /** The open plan, which gets the tasks of a larger wish. */
  plan: string | null;
  onClose: () => void;
}

function OtherWays({ project, plan, onClose }: Props) {
  const draft = useWish(project);
  const { wish } = draft.value;
  const [way, setWay] = useState<KeyOf<typeof WAYS>>("run");
  const [lite, setLite] = useState(false);
  const options = {
    ...useRunOptions(project),
    plan,
    tasks: null,
    reviewer_only: false,
    confirm_contract: true,
  };
  const takesWish = way === "run" || way === "plan";
  const follow = unlessMoved(goToRun);
  const show = (run: RunView) => {
    if (takesWish) draft.clear();
    follow(run.summary);
  };
  const calls = {
    run: useCall("contract/run", show),
    plan: useCall("contract/plan", show),
    build: useCall("contract/build", show),
    evaluate: useCall("contract/evaluate", show),
    auto: useCall("auto/start", show),
  };
  const start = () => {
    const environment: Record<string, string> = lite ? { HARNESS_WORKFLOW_PROFILE: "lite" } : {};
    const common = { project, options, environment };
    if (takesWish) calls[way].mutate({ ...common, requirement: wish });
    else if (way === "build") calls.build.mutate({ ...common, task: null });
    else if (way === "evaluate") calls.evaluate.mutate({ ...common, task: null, commits: null });
    else calls.auto.mutate(common);
  };
  const enable = useCall("auto/enable", start);
  const switchOn = <Button onPress={() => enable.mutate({ project })}>{t("Switch on and start")}</Button>;
  const { error, isPending } = calls[way];
  return (
    <FormDialog
      label={t("Other ways to have it done")}
      submit={t("Start")}
      draft={draft}
      isDisabled={takesWish && !wish.trim()}
      isPending={isPending}
      onSubmit={start}
      onClose={onClose}
    >
      <Choice label={t("What to do")} choices={WAYS()} value={way} onChange={setWay} />
      {takesWish && (
        <NoteField
          label={t("Your wish")}
          placeholder={t("For example: let people reset their password by e-mail")}
          autoFocus
          {...draft.field("wish")}
        />
      )}
      <Checkbox isSelected={lite} onChange={setLite}>
        {t("A small change: one review, a lower bar and at most two rounds")}
      </Checkbox>
      {error && (
        <RefusedInline
          error={enable.error ?? error}
          action={error.code === "autonomy_off" ? switchOn : undefined}
        />
      )}
    </FormDialog>
  );
}
