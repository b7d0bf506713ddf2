// The window around every screen: the sidebar, the current screen and the status bar.

import { useEffect, useRef, useState } from "react";
import { ErrorBoundary } from "react-error-boundary";
import type { Project } from "../api/protocol";
import { deferred } from "../components/deferred";
import { useKey } from "../components/keys";
import { ChoreDialog } from "../features/git/ChoreDialog";
import { InboxScreen } from "../screens/inbox/InboxScreen";
import { LastDecision } from "../screens/inbox/LastDecision";
import { Repository } from "../state/chores";
import { type Place, useNavigation } from "../state/navigation";
import { chooseFolder } from "../state/opening";
import { CommandPalette } from "./CommandPalette";
import { Crash } from "./Crash";
import { DiscardedTyping } from "./DiscardedTyping";
import styles from "./Frame.module.css";
import { useKeptFocus } from "./focus";
import { Sidebar } from "./Sidebar";
import { StatusBar } from "./StatusBar";

// Launching needs only the Inbox.
const AskScreen = deferred(async () => (await import("../screens/ask/AskScreen")).AskScreen);
const BackgroundJobsScreen = deferred(
  async () => (await import("../screens/background-jobs/BackgroundJobsScreen")).BackgroundJobsScreen,
);
export const HelpScreen = deferred(async () => (await import("../screens/help/HelpScreen")).HelpScreen);
const PlanScreen = deferred(async () => (await import("../screens/plan/PlanScreen")).PlanScreen);
const SettingsScreen = deferred(
  async () => (await import("../screens/settings/SettingsScreen")).SettingsScreen,
);
const SetUp = deferred(async () => (await import("../screens/first-run/SetUp")).SetUp);
const UsageScreen = deferred(async () => (await import("../screens/usage/UsageScreen")).UsageScreen);

export function Frame({ project }: { project: Project }) {
  const place = useNavigation((navigation) => navigation.place);
  const [paletteOpen, setPaletteOpen] = useState(false);
  const [discardedOpen, setDiscardedOpen] = useState(false);
  useKey("$mod+k", () => setPaletteOpen(!paletteOpen));
  useKey("$mod+o", chooseFolder);

  // What had the keyboard often goes with its screen. Tab then goes on from here, and not from the sidebar.
  const main = useRef<HTMLElement>(null);
  useKeptFocus(main);
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus();
  }, [place]);
  return (
    <div className={styles.frame}>
      <Sidebar project={project} onCommands={() => setPaletteOpen(true)} />
      <main ref={main} className={styles.main} tabIndex={-1}>
        <Repository value={{ project: project.id }}>
          <ErrorBoundary key={`${project.id} ${project.path}`} FallbackComponent={Crash} resetKeys={[place]}>
            <CurrentScreen project={project} place={place} />
          </ErrorBoundary>
        </Repository>
        <LastDecision />
      </main>
      <StatusBar project={project} />
      <ChoreDialog />
      {paletteOpen && (
        <CommandPalette
          project={project}
          onDiscarded={() => setDiscardedOpen(true)}
          onClose={() => setPaletteOpen(false)}
        />
      )}
      {discardedOpen && <DiscardedTyping onClose={() => setDiscardedOpen(false)} />}
    </div>
  );
}

function CurrentScreen({ project, place }: { project: Project; place: Place }) {
  switch (place.screen) {
    case "inbox":
      return <InboxScreen project={project} item={place.item} />;
    case "ask":
      return <AskScreen project={project} conversation={place.conversation} />;
    case "plan":
    case "graph":
    case "runs":
      return <PlanScreen project={project} place={place} />;
    case "background-jobs":
      return <BackgroundJobsScreen project={project} current={place.id} />;
    case "usage":
      return <UsageScreen project={project} />;
    case "settings":
      return <SettingsScreen project={project} part={place.part} />;
    case "help":
      return <HelpScreen page={place.page} anchor={place.anchor} />;
    case "set-up":
      return <SetUp project={project} />;
  }
}
