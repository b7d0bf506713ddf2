// Asks whether a run may share files and run commands. It never takes focus, and Enter grants nothing: consent
// is a click, or Space on the button.

import type { KeyboardEvent } from "react";
import type { Classification, Sheet } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { Checkbox } from "../../../components/Fields";
import { ReasonWell } from "../../../components/FileReason";
import { FileTree } from "../../../components/FileTree";
import { Lines } from "../../../components/Lines";
import { Page, Section } from "../../../components/Screen";
import { TextLink } from "../../../components/TextLink";
import { go, placeOf } from "../../../state/navigation";
import { sentence, size } from "../../../text/format";
import { plural, t, worded } from "../../../text/language";
import { useDecision } from "../decision";
import { Headline, ItemPane, type ItemProps, useOrigin } from "../ItemPane";
import { Attached } from "./Attached";
import { Extras } from "./Extras";
import { Prompts } from "./Prompts";
import { OpeningQuestions } from "./Questions";
import { useSelection } from "./selection";
import { Enforcement, LeftOut, Powers, Recipients, Risks } from "./Terms";

const CLASSIFICATIONS = worded(
  (): Record<Classification, string> => ({
    private: t("This project is treated as private."),
    public: t("This project is marked as public."),
    synthetic: t("This project is marked as made-up data."),
  }),
);

type Props = ItemProps & { sheet: Sheet };

export function ConsentSheet(props: Props) {
  const { item, sheet } = props;
  if (item.open) return <OpenSheet {...props} />;
  return (
    <ItemPane item={item}>
      <Page>
        <Headline title={item.title}>
          <p className="muted">
            {sentence(item.line)} {t("This is what was asked; Settings lists the consent that is in force.")}
          </p>
        </Headline>
        <Recipients recipients={sheet.recipients} cost={sheet.cost} />
        <LeftOut withheld={sheet.withheld} released={sheet.released} />
        <Powers sheet={sheet} />
        <Risks risks={sheet.risks} />
        <Enforcement sheet={sheet} />
      </Page>
    </ItemPane>
  );
}

export function swallowEnter(event: KeyboardEvent) {
  if (event.key !== "Enter") return;
  event.preventDefault();
  event.stopPropagation();
}

function OpenSheet({ item, sheet, onDecided }: Props) {
  const { choices, choose, include, settle, files, bytes, listings, ticks } = useSelection(item, sheet);
  const decision = useDecision(item.id, () => onDecided([item.id]), settle);

  const { run } = useOrigin(item);
  const showRun = () => go(run ? placeOf(run) : { screen: "runs", run: item.run ?? undefined }, item.project);
  const questions = sheet.questions && (
    <OpeningQuestions
      item={item}
      questions={sheet.questions}
      answers={choices.answers}
      onChange={(answers) => choose({ answers })}
    />
  );
  if (sheet.granted) {
    const actions = (
      <>
        <Button {...decision.reject}>{t("Don't run")}</Button>
        <Button variant="primary" {...decision.approve({ consent: choices }, showRun)}>
          {t("Start")}
        </Button>
      </>
    );
    return (
      <ItemPane item={item} error={decision.error} actions={actions}>
        <Page>
          <Headline title={item.title}>
            <p className="muted">{t("The consent that you asked to be remembered covers this run.")}</p>
          </Headline>
          {questions}
        </Page>
      </ItemPane>
    );
  }
  const actions = (
    <>
      <Button {...decision.reject}>{t("Don't share")}</Button>
      <span onKeyDownCapture={swallowEnter}>
        <Button
          variant="primary"
          {...decision.approve({ consent: choices }, showRun)}
          {...(sheet.unconfined && !choices.unconfined && { isDisabled: true })}
        >
          {t("Share and start")}
        </Button>
      </span>
    </>
  );
  const note = (
    <Checkbox isSelected={choices.remember} onChange={(remember) => choose({ remember })}>
      {t("Remember for this project")}
    </Checkbox>
  );
  const notice = sheet.unconfined && (
    <Callout tone="warn" title={t("No sandbox can start on this computer")}>
      <p>{t("The commands on this sheet run what agents wrote, and could reach everything that you can.")}</p>
      <Checkbox isSelected={choices.unconfined} onChange={(unconfined) => choose({ unconfined })}>
        {t("Run them without a sandbox")}
      </Checkbox>
    </Callout>
  );
  const released = choices.released.length;
  const total =
    released > 0
      ? plural(
          files,
          "{count} file, {size}; {released} released below",
          "{count} files, {size}; {released} released below",
          { size: size(bytes), released },
        )
      : plural(files, "{count} file, {size}", "{count} files, {size}", { size: size(bytes) });

  return (
    <ItemPane item={item} error={decision.error} notice={notice} note={note} actions={actions}>
      <Page>
        <Headline title={item.title}>
          <p className="muted">
            {t("Nothing below happens until you agree.")} {CLASSIFICATIONS()[sheet.classification]}{" "}
            <TextLink onPress={() => go({ screen: "settings", part: "project" }, item.project)}>
              {t("Settings")}
            </TextLink>
          </p>
          {sheet.new.length > 0 && (
            <Callout tone="warn" title={t("New since you last agreed")}>
              <Lines lines={sheet.new} />
            </Callout>
          )}
        </Headline>
        {questions}
        <Recipients recipients={sheet.recipients} cost={sheet.cost} />
        <Section title={t("What they may read")} aside={<output className="muted">{total}</output>}>
          <FileTree label={t("Files to share")} listings={listings} ticks={ticks} />
          {sheet.private.length > 0 && (
            <>
              <p className="muted">{t("These start unticked. Tick them above if agents may read them.")}</p>
              <ReasonWell label={t("Files that start unticked")} files={sheet.private} />
            </>
          )}
          <Checkbox isSelected={choices.history} onChange={(history) => choose({ history })}>
            {t("Share this branch's earlier commits, searched for secrets")}
          </Checkbox>
        </Section>
        <Prompts
          item={item.id}
          tasks={sheet.tasks}
          choices={choices}
          onLeaveOut={(left_out) => choose({ answers: { ...choices.answers, left_out } })}
        />
        <Attached tasks={sheet.tasks} />
        <LeftOut
          withheld={sheet.withheld}
          released={choices.released}
          onRelease={(path, on) => include("released", path, on)}
        />
        <Extras sheet={sheet} choices={choices} include={include} />
        <Powers sheet={sheet} />
        <Risks risks={sheet.risks} />
        <Enforcement sheet={sheet} />
      </Page>
    </ItemPane>
  );
}
