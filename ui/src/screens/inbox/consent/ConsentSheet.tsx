// Asks whether a run may share files and run commands. It never takes focus, and Enter grants nothing: consent
// is a click, or Space on the button.

import {
  EyeOff,
  Files,
  Globe,
  ListPlus,
  ListTodo,
  ShieldAlert,
  ShieldCheck,
  SquareTerminal,
} from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import type { Classification, Sheet } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { Checkbox } from "../../../components/Fields";
import { ReasonWell } from "../../../components/FileReason";
import { FileTree } from "../../../components/FileTree";
import { Lines } from "../../../components/Lines";
import { Rows } from "../../../components/Rows";
import { Page, Section } from "../../../components/Screen";
import { TextLink } from "../../../components/TextLink";
import { PathWell } from "../../../components/Well";
import { AllowedHosts } from "../../../features/hosts/AllowedHosts";
import { SheetRunners } from "../../../features/runners/SheetRunners";
import { go, placeOf } from "../../../state/navigation";
import { sentence } from "../../../text/format";
import { plural, t, worded } from "../../../text/language";
import { useDecision } from "../decision";
import { Headline, ItemPane, type ItemProps, useOrigin } from "../ItemPane";
import { Attached } from "./Attached";
import { Extras } from "./Extras";
import { Fold, Folds } from "./Fold";
import {
  gistOfCommands,
  gistOfExtras,
  gistOfFiles,
  gistOfHosts,
  gistOfLeftOut,
  gistOfProtection,
} from "./gists";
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
        <Recipients recipients={sheet.recipients} cost={sheet.cost} runners={sheet.runners} />
        <SheetRunners runners={sheet.runners} />
        <Section title={t("Left out")}>
          <LeftOut withheld={sheet.withheld} released={sheet.released} />
        </Section>
        <Section title={t("What may be changed and run")}>
          <Powers sheet={sheet}>
            <AllowedHosts sheet={sheet} />
          </Powers>
        </Section>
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

  const [showsAll, setShowsAll] = useState(false);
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
    <Callout
      tone="warn"
      title={t("No sandbox can start on this computer")}
      action={
        <Button onPress={() => go({ screen: "settings", part: "runners" })}>{t("Get a sandbox")}</Button>
      }
    >
      <p>{t("The commands on this sheet run what agents wrote, and could reach everything that you can.")}</p>
      <Checkbox isSelected={choices.unconfined} onChange={(unconfined) => choose({ unconfined })}>
        {t("Run them without a sandbox")}
      </Checkbox>
    </Callout>
  );
  const hasHosts = sheet.hosts.length + sheet.project_hosts.length > 0;
  const hasExtras = sheet.personal.length + sheet.setup_files.length + sheet.registry_tokens.length > 0;
  const isEnforced = sheet.not_enforced.length === 0;
  const everything = (
    <Button variant="quiet" onPress={() => setShowsAll(!showsAll)}>
      {showsAll ? t("Show less") : t("Show everything")}
    </Button>
  );

  return (
    <ItemPane
      item={item}
      error={decision.error}
      tools={everything}
      notice={notice}
      note={note}
      actions={actions}
    >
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
        <Recipients recipients={sheet.recipients} cost={sheet.cost} runners={sheet.runners} />
        <SheetRunners
          runners={sheet.runners}
          ticked={choices.withheld_to}
          onTick={(id, on) => include("withheld_to", id, on)}
        />
        <Folds key={String(showsAll)}>
          <Fold
            startsOpen={showsAll}
            icon={Files}
            title={t("What they may read")}
            gist={<output>{gistOfFiles(files, bytes, choices)}</output>}
          >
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
            <Attached tasks={sheet.tasks} />
          </Fold>
          <Fold
            startsOpen={showsAll}
            icon={EyeOff}
            title={t("Left out")}
            gist={gistOfLeftOut(sheet, choices)}
          >
            {choices.excluded.length > 0 && <PathWell label={t("Unticked files")} paths={choices.excluded} />}
            <LeftOut
              withheld={sheet.withheld}
              released={choices.released}
              onRelease={(path, on) => include("released", path, on)}
            />
          </Fold>
          <Fold
            startsOpen={showsAll}
            icon={Globe}
            title={t("Where they may connect")}
            gist={gistOfHosts(sheet)}
          >
            {hasHosts && (
              <Rows>
                <AllowedHosts sheet={sheet} />
              </Rows>
            )}
            <p className="muted">
              {t("What this computer does to hold them to that is under Risks and protection.")}
            </p>
          </Fold>
          <Fold
            startsOpen={showsAll}
            icon={ListTodo}
            title={t("The tasks, and what agents are told")}
            gist={plural(sheet.tasks.length, "{count} task", "{count} tasks")}
          >
            {questions}
            <Prompts
              item={item.id}
              tasks={sheet.tasks}
              choices={choices}
              onLeaveOut={(left_out) => choose({ answers: { ...choices.answers, left_out } })}
            />
          </Fold>
          <Fold
            startsOpen={showsAll}
            icon={SquareTerminal}
            title={t("What may be changed and run")}
            gist={gistOfCommands(sheet)}
          >
            <Powers sheet={sheet} />
          </Fold>
          {hasExtras && (
            <Fold
              startsOpen={showsAll}
              icon={ListPlus}
              title={t("More that you can give them")}
              gist={gistOfExtras(choices)}
            >
              <Extras sheet={sheet} choices={choices} include={include} />
            </Fold>
          )}
          <Fold
            startsOpen={showsAll}
            icon={isEnforced ? ShieldCheck : ShieldAlert}
            tone={isEnforced ? "good" : "warn"}
            title={t("Risks and protection")}
            gist={gistOfProtection(sheet)}
          >
            <Risks risks={sheet.risks} />
            <Enforcement sheet={sheet} />
          </Fold>
        </Folds>
      </Page>
    </ItemPane>
  );
}
