// The root of the page: it waits for the daemon, then shows the first run or the current project.

import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import { I18nProvider } from "react-aria-components";
import { ErrorBoundary } from "react-error-boundary";
import { cache } from "../api/cache";
import { connect, useLink } from "../api/events";
import { projectList } from "../api/lists";
import { deferred } from "../components/deferred";
import { Loading } from "../components/Placeholder";
import { Loaded, Refused, RefusedInline } from "../components/Refused";
import { Notices } from "../components/Screen";
import { CloneDialog } from "../screens/first-run/CloneDialog";
import { NewProjectDialog } from "../screens/first-run/NewProject";
import { NotOpened } from "../screens/first-run/NotOpened";
import { go, useNavigation } from "../state/navigation";
import { useOpening } from "../state/opening";
import { t, useLocale } from "../text/language";
import { Crash } from "./Crash";
import { Frame, HelpScreen } from "./Frame";
import styles from "./Frame.module.css";
import { useSummons } from "./summons";
import { useZoom } from "./zoom";

const Welcome = deferred(async () => (await import("../screens/first-run/Welcome")).Welcome);

export function App() {
  const locale = useLocale();
  useZoom();
  return (
    <I18nProvider locale={locale}>
      <QueryClientProvider client={cache}>
        <ErrorBoundary FallbackComponent={Crash}>
          <Linked />
        </ErrorBoundary>
      </QueryClientProvider>
    </I18nProvider>
  );
}

function Linked() {
  const { begun, error } = useLink();
  if (!begun) return error ? <Refused error={error} onRetry={connect} /> : <Loading label={t("Starting…")} />;
  return (
    <>
      {/* The screens stay, and with them whatever the person has typed. */}
      <Notices>{error && <RefusedInline error={error} onRetry={connect} />}</Notices>
      <Projects />
    </>
  );
}

function Projects() {
  const projects = useQuery(projectList);
  const chosen = useNavigation((navigation) => navigation.project);
  const { pending, error, path } = useOpening();
  const launching = pending === "launch";
  useSummons(!launching);

  if (launching) return <Loading label={t("Starting…")} />;
  return (
    <>
      <Loaded query={projects}>
        {(all) => {
          const project = all.find(({ id }) => id === chosen) ?? all[0];
          return project ? <Frame project={project} /> : <WithoutProject />;
        }}
      </Loaded>
      <CloneDialog />
      <NewProjectDialog />
      {error && <NotOpened error={error} path={path} />}
    </>
  );
}

function WithoutProject() {
  const place = useNavigation((navigation) => navigation.place);
  if (place.screen !== "help") return <Welcome />;
  return (
    <main className={styles.alone}>
      <HelpScreen page={place.page} anchor={place.anchor} onBack={() => go({ screen: "inbox" })} />
    </main>
  );
}
