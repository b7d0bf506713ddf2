// One plan in three views of the same file, and its latest run in the others, under the tools that they share.

import { Redo2, Search, TriangleAlert, Undo2 } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { Input, MenuTrigger, SearchField } from "react-aria-components";
import { useStore } from "zustand";
import type { PlanFile, PlanProblem, RunView } from "../../api/protocol";
import { Button } from "../../components/Button";
import { deferred } from "../../components/deferred";
import { IS_MAC, useKey } from "../../components/keys";
import { Confirm, MenuItem, PopupMenu } from "../../components/Overlay";
import { Segments } from "../../components/Segments";
import type { PlanPlace } from "../../state/navigation";
import { number } from "../../text/format";
import { type KeyOf, plural, t, worded } from "../../text/language";
import { Details, type Side } from "./Details";
import type { Editor } from "./editor";
import { Bench, Panes, Tools, View } from "./Layout";
import { PlanDiagram } from "./PlanDiagram";
import { TrialStatus } from "./run/RunTrial";
import { TaskPanel } from "./run/TaskPanel";
import { NextSteps, RunPage, type RunViewName, useRunViews } from "./run/views";
import { move, remove, removeWhole, type Selection, useSelection } from "./selection";
import { TaskTable } from "./TaskTable";
import { useTyping } from "./typing";
import { Saving, Unsaved } from "./Unsaved";
import styles from "./Workbench.module.css";

const SourceEditor = deferred(async () => (await import("./SourceEditor")).default);

const VIEWS = worded(() => ({ table: t("Table"), diagram: t("Diagram"), source: t("Source") }));

/** The source shows every one. */
const PROBLEMS_LISTED = 50;

interface Props {
  editor: Editor;
  file: PlanFile;
  /** The plan's latest. */
  run?: RunView;
  place: PlanPlace;
}

export function Workbench({ editor, file, run, place }: Props) {
  useLayoutEffect(() => {
    editor.file = file;
  }, [editor, file]);
  const selection = useSelection(editor, file, run);
  const draft = useTyping(editor, file);
  const [view, setView] = useState<KeyOf<typeof VIEWS> | RunViewName>("table");
  const views = { ...VIEWS(), ...useRunViews(run) };
  const [side, setSide] = useState<Side>("conversation");
  /** Where the source opens. */
  const [sought, setSought] = useState<{ line: number }>();
  const root = useRef<HTMLDivElement>(null);
  const { current, chosenTask, doomed } = selection;
  const inSource = view === "source";
  const listsTasks = view === "table" || view === "diagram";
  const hasPanel = listsTasks || view === "timeline";
  // A run can have a task that the plan has lost since, or never had.
  const stray = current || chosenTask === undefined ? undefined : selection.live.get(chosenTask);

  const arrive = useEffectEvent(() => {
    if (place.screen !== "runs") return;
    if (place.task !== undefined) selection.selectTask(place.task);
    if (place.report) setView("report");
  });
  useEffect(() => arrive(), [place]);
  useKey("$mod+s", () => void draft.save());

  const focus = (selector: string) => root.current?.querySelector<HTMLElement>(selector)?.focus();
  const show = (problem: PlanProblem) => {
    const entry = selection.outline.byLine.get(problem.line);
    if (entry?.kind === "task" && !inSource) {
      selection.setSearch("");
      return selection.select(entry);
    }
    setSought({ line: problem.line });
    setView("source");
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const { key, target, altKey, shiftKey } = event;
    if ((target as Element).closest("input, textarea, [contenteditable], [role=dialog]")) return;
    const inList = listsTasks && (target as Element).matches("[role=tree], [role=listbox]");
    // Most Macs have no other key that deletes.
    const deletes = key === "Delete" || (IS_MAC && key === "Backspace");
    if ((event.ctrlKey || event.metaKey) && key.toLowerCase() === "z") {
      void editor.travel(shiftKey ? "redo" : "undo");
    } else if (current && altKey && (key === "ArrowUp" || key === "ArrowDown")) {
      move(selection, current, key === "ArrowUp");
    } else if (current && inList && deletes) remove(selection, current);
    else if (current && inList && (key === "Enter" || key === "F2") && view === "table")
      selection.setRenaming(current.id);
    else if (current && inList && key === "Enter") focus("textarea");
    else if (current && key === "Escape") selection.select(undefined);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <Bench ref={root} onKeyDownCapture={onKeyDown}>
      <Tools>
        <Segments
          label={t("View")}
          choices={views as Record<typeof view, string>}
          value={view}
          onChange={(next) => {
            setSought(current);
            setView(next);
          }}
        />
        {run?.summary.trial && <TrialStatus trial={run.summary.trial} />}
        {listsTasks && <Finder selection={selection} />}
        <Problems problems={file.plan.problems} onShow={show} />
        {inSource && draft.text !== undefined ? (
          <Saving draft={draft} />
        ) : (
          view in VIEWS() && <History editor={editor} />
        )}
        {run && view === "report" && <NextSteps run={run} />}
      </Tools>
      <Unsaved editor={editor} draft={draft} inSource={inSource} />
      <Panes>
        {view === "table" && <TaskTable selection={selection} />}
        {view === "diagram" && <PlanDiagram selection={selection} />}
        {inSource && <SourceEditor project={editor.project.id} file={file} draft={draft} sought={sought} />}
        {run && !listsTasks && !inSource && (
          <View>
            <RunPage run={run} view={view} selected={chosenTask} onSelect={selection.selectTask} />
          </View>
        )}
        {hasPanel && run && stray && (
          <TaskPanel
            key={stray.id}
            run={run.summary}
            task={stray}
            onClose={() => selection.select(undefined)}
          />
        )}
        {hasPanel && current && (
          <Details
            key={selection.chosen}
            selection={selection}
            entry={current}
            side={side}
            onSide={setSide}
            onLeave={() => focus("[role=tree], [role=listbox]")}
          />
        )}
      </Panes>
      {doomed && (
        <Confirm
          label={t("Delete “{title}”?", { title: doomed.entry.title })}
          yes={t("Delete them all")}
          no={t("Keep them")}
          onConfirm={() => removeWhole(selection, doomed.entry)}
          onClose={() => selection.setDoomed(undefined)}
        >
          {plural(
            doomed.parts,
            "The {count} task under it goes too. Undo brings them back.",
            "The {count} tasks under it go too. Undo brings them back.",
          )}
        </Confirm>
      )}
    </Bench>
  );
}

/** Enter goes from one match to the next. */
function Finder({ selection: { search, setSearch, found, current, select } }: { selection: Selection }) {
  const input = useRef<HTMLInputElement>(null);
  useKey("$mod+f", () => input.current?.select());
  const at = found && current?.kind === "task" ? found.indexOf(current) : -1;
  return (
    <SearchField
      aria-label={t("Search tasks")}
      className={styles.search}
      value={search}
      onChange={setSearch}
      onSubmit={() => found?.length && select(found[(at + 1) % found.length])}
    >
      <Search className="muted" />
      <Input ref={input} placeholder={t("Search")} />
      <span className="muted small" role="status">
        {found &&
          (at < 0
            ? t("{count} found", { count: number(found.length) })
            : t("{place} of {total}", { place: number(at + 1), total: number(found.length) }))}
      </span>
    </SearchField>
  );
}

function Problems({ problems, onShow }: { problems: PlanProblem[]; onShow: (problem: PlanProblem) => void }) {
  if (problems.length === 0) return null;
  const blocking = problems.filter((problem) => problem.blocking);
  const listed = [...blocking, ...problems.filter((problem) => !problem.blocking)].slice(0, PROBLEMS_LISTED);
  return (
    <MenuTrigger>
      <Button variant={blocking.length > 0 ? "danger" : "quiet"} icon={TriangleAlert}>
        {blocking.length > 0
          ? plural(blocking.length, "{count} problem", "{count} problems")
          : plural(problems.length, "{count} note", "{count} notes")}
      </Button>
      <PopupMenu>
        {listed.map((problem) => (
          <MenuItem
            key={`${problem.line} ${problem.message}`}
            icon={TriangleAlert}
            label={problem.message}
            aside={t("Line {line}", { line: problem.line })}
            onAction={() => onShow(problem)}
          />
        ))}
      </PopupMenu>
    </MenuTrigger>
  );
}

function History({ editor }: { editor: Editor }) {
  const { undo, redo } = useStore(editor.state);
  return (
    <>
      <Button variant="quiet" icon={Undo2} isDisabled={!undo.length} onPress={() => editor.travel("undo")}>
        {t("Undo")}
      </Button>
      <Button
        variant="quiet"
        icon={Redo2}
        aria-label={t("Redo")}
        isDisabled={!redo.length}
        onPress={() => editor.travel("redo")}
      />
    </>
  );
}
