// A task graph before it runs: who would get each node and why, and what covers each requirement.

import { useMutation, useQuery } from "@tanstack/react-query";
import { FileJson, Network, Play } from "lucide-react";
import { type DragEvent, useMemo, useState } from "react";
import { FileTrigger } from "react-aria-components";
import { useCall } from "../../../api/cache";
import type { CompiledGraph, GraphProblem, Project, TaskId, WorkerId } from "../../../api/protocol";
import { request } from "../../../api/shell";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { Diagram } from "../../../components/diagram/Diagram";
import { useKey } from "../../../components/keys";
import { Placeholder } from "../../../components/Placeholder";
import { Loaded, RefusedInline } from "../../../components/Refused";
import { Notices, Page, Section } from "../../../components/Screen";
import { Segments } from "../../../components/Segments";
import { goToRun } from "../../../state/navigation";
import { type KeyOf, plural, t, worded } from "../../../text/language";
import { Bench, Panes, Tools, View } from "../Layout";
import { PlanFrame } from "../PlanFrame";
import { Coverage } from "./Coverage";
import { type Opened, openFile, pin, staffing, useOpened } from "./document";
import styles from "./GraphScreen.module.css";
import { NodeCard } from "./NodeCard";
import { NodePanel } from "./NodePanel";
import { Recorded } from "./Recorded";

const CARD = { width: 232, height: 76 };
const VIEWS = worded(() => ({ diagram: t("Diagram"), coverage: t("Requirements") }));
/** Independent nodes run side by side, up to this many. */
const PARALLEL = 4;

export function GraphScreen(props: { project: Project }) {
  const project = props.project.id;
  const opened = useOpened(project);
  const reading = useMutation({ mutationFn: (file: File) => openFile(project, file) });
  const take = (files: FileList | null) => files?.[0] && reading.mutate(files[0]);
  const compiled = useQuery({
    queryKey: ["graph/compile", { project, serial: opened?.serial, pins: opened?.pins }],
    queryFn: () =>
      request("graph/compile", { project, ...documentOf(opened as Opened), external_policy: "ask" }),
    enabled: opened !== undefined,
    // A pin changes one node, so the graph stays on screen meanwhile.
    placeholderData: (earlier, query) =>
      (query?.queryKey[1] as Partial<Opened> | undefined)?.serial === opened?.serial ? earlier : undefined,
  });
  const start = useCall("graph/start");
  const run = () =>
    opened &&
    start.mutate(
      {
        project,
        ...documentOf(opened),
        parent: { label: null, thread: null },
        max_parallel: PARALLEL,
        options: null,
      },
      { onSuccess: ({ summary }) => goToRun(summary) },
    );

  const choose = (primary: boolean) => (
    <FileTrigger acceptedFileTypes={[".json"]} onSelect={take}>
      <Button variant={primary ? "primary" : "plain"} icon={FileJson}>
        {primary ? t("Choose the file…") : t("Open another…")}
      </Button>
    </FileTrigger>
  );
  const ready = compiled.data?.problems.length === 0 && !compiled.isPlaceholderData;
  const actions = opened && (
    <>
      {choose(false)}
      <Button variant="primary" icon={Play} isDisabled={!ready} isPending={start.isPending} onPress={run}>
        {t("Run")}
      </Button>
    </>
  );
  const drop = (event: DragEvent) => {
    event.preventDefault();
    take(event.dataTransfer.files);
  };
  const error = reading.error ?? start.error;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the button beside it does the same by keyboard
    <div
      className={styles.target}
      data-drop="task-graph"
      onDragOver={(event) => event.preventDefault()}
      onDrop={drop}
    >
      <PlanFrame project={props.project} name={opened?.name ?? t("From an agent")} actions={actions}>
        <Notices>{error && <RefusedInline error={error} />}</Notices>
        {opened ? (
          <Loaded query={compiled}>
            {({ graph, problems }) =>
              graph ? (
                <Compiled
                  key={opened.serial}
                  graph={graph}
                  problems={problems}
                  onPin={(node, worker) => pin(project, opened, node, worker)}
                />
              ) : (
                <Problems problems={problems} />
              )
            }
          </Loaded>
        ) : (
          <Placeholder icon={Network} title={t("Open or drop a plan from an agent")} action={choose(true)}>
            <p className="muted">
              {t(
                "An agent can write a file, called a task graph, that splits a goal into steps and says how each is checked. You see who would get each step, and why, before anything is shared.",
              )}
            </p>
            <Recorded project={project} />
          </Placeholder>
        )}
      </PlanFrame>
    </div>
  );
}

const documentOf = (opened: Opened) => ({ task_graph: opened.text, staffing: staffing(opened) });

function Problems({ problems }: { problems: GraphProblem[] }) {
  return (
    <Page>
      <Callout tone="bad" title={t("The plan cannot run as it is")}>
        {t("Give these to whoever wrote it, then open it again. Nothing was shared.")}
      </Callout>
      <Section title={plural(problems.length, "{count} problem", "{count} problems")}>
        <ul className={styles.problems}>
          {problems.map(({ path, message }) => (
            <li key={path + message} className="prose">
              <code>{path}</code> {message}
            </li>
          ))}
        </ul>
      </Section>
    </Page>
  );
}

interface CompiledProps {
  graph: CompiledGraph;
  problems: GraphProblem[];
  onPin: (node: TaskId, worker?: WorkerId) => void;
}

function Compiled({ graph, problems, onPin }: CompiledProps) {
  const [view, setView] = useState<KeyOf<typeof VIEWS>>("diagram");
  const [selected, select] = useState<TaskId>();
  useKey("Escape", () => select(undefined), selected !== undefined);
  const nodes = useMemo(() => new Map(graph.nodes.map((node) => [node.id, node])), [graph]);
  const assignments = useMemo(() => new Map(Object.entries(graph.assignments)), [graph]);
  const node = selected === undefined ? undefined : nodes.get(selected);
  return (
    <>
      <Notices>
        {problems[0] && (
          <Callout
            tone="bad"
            title={plural(
              problems.length,
              "No agent can take {count} step",
              "No agent can take {count} steps",
            )}
          >
            {t("Select one to see why. What each agent can do is in Settings.")}
          </Callout>
        )}
        {graph.warnings.length > 0 && (
          <Callout tone="warn" title={t("Before you run it")}>
            {graph.warnings.join(" ")}
          </Callout>
        )}
      </Notices>
      <Bench>
        <Tools>
          <Segments label={t("Show as")} choices={VIEWS()} value={view} onChange={setView} />
          <span className="truncate muted" title={graph.goal}>
            {graph.goal}
          </span>
        </Tools>
        <Panes>
          <View>
            {view === "diagram" ? (
              <Diagram
                label={t("Steps of the plan")}
                links={graph.nodes}
                card={CARD}
                selected={selected}
                onSelect={select}
              >
                {(id) => {
                  const own = nodes.get(id);
                  return own && <NodeCard node={own} assignment={assignments.get(id)} />;
                }}
              </Diagram>
            ) : (
              <Coverage graph={graph} onSelect={select} />
            )}
          </View>
          {node && (
            <NodePanel
              key={node.id}
              node={node}
              assignment={assignments.get(node.id)}
              onPin={(worker) => onPin(node.id, worker)}
              onClose={() => select(undefined)}
            />
          )}
        </Panes>
      </Bench>
    </>
  );
}
