// One plan in three views of the same file, under the tools that they share.

import { Redo2, Search, TriangleAlert, Undo2 } from "lucide-react";
import { type KeyboardEvent, useLayoutEffect, useRef, useState } from "react";
import { Input, MenuTrigger, SearchField } from "react-aria-components";
import { useStore } from "zustand";
import type { PlanFile, PlanProblem } from "../../api/protocol";
import { Button } from "../../components/Button";
import { deferred } from "../../components/deferred";
import { IS_MAC, useKey } from "../../components/keys";
import { MenuItem, PopupMenu } from "../../components/Overlay";
import { Segments } from "../../components/Segments";
import { number } from "../../text/format";
import { type KeyOf, plural, t, worded } from "../../text/language";
import { Details } from "./Details";
import type { Editor } from "./editor";
import { PlanDiagram } from "./PlanDiagram";
import { move, remove, type Selection, useSelection } from "./selection";
import { TaskTable } from "./TaskTable";
import { useTyping } from "./typing";
import { Saving, Unsaved } from "./Unsaved";
import styles from "./Workbench.module.css";

const SourceEditor = deferred(async () => (await import("./SourceEditor")).default);

const VIEWS = worded(() => ({ table: t("Table"), diagram: t("Diagram"), source: t("Source") }));

/** The source shows every one. */
const PROBLEMS_LISTED = 50;

export function Workbench({ editor, file }: { editor: Editor; file: PlanFile }) {
  useLayoutEffect(() => {
    editor.file = file;
  }, [editor, file]);
  const selection = useSelection(editor, file);
  const draft = useTyping(editor, file);
  const [view, setView] = useState<KeyOf<typeof VIEWS>>("table");
  /** Where the source opens. */
  const [sought, setSought] = useState<{ line: number }>();
  const root = useRef<HTMLDivElement>(null);
  const { current } = selection;
  const inSource = view === "source";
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
    const inList = (target as Element).matches("[role=tree], [role=listbox]");
    // Most Macs have no other key that deletes.
    const deletes = key === "Delete" || (IS_MAC && key === "Backspace");
    if ((event.ctrlKey || event.metaKey) && key.toLowerCase() === "z") {
      void editor.travel(shiftKey ? "redo" : "undo");
    } else if (current && altKey && (key === "ArrowUp" || key === "ArrowDown")) {
      move(selection, current, key === "ArrowUp");
    } else if (current && inList && deletes) void remove(selection, current);
    else if (current && inList && key === "Enter") focus("textarea");
    else if (current && key === "Escape") selection.select(undefined);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div ref={root} className={styles.workbench} onKeyDownCapture={onKeyDown}>
      <div className={styles.tools}>
        <Segments
          label={t("View")}
          choices={VIEWS()}
          value={view}
          onChange={(next) => {
            setSought(current);
            setView(next);
          }}
        />
        {!inSource && <Finder selection={selection} />}
        <span className={styles.gap} />
        <Problems problems={file.plan.problems} onShow={show} />
        {inSource && draft.text !== undefined ? <Saving draft={draft} /> : <History editor={editor} />}
      </div>
      <Unsaved editor={editor} draft={draft} inSource={inSource} />
      <div className={styles.views}>
        {view === "table" && <TaskTable selection={selection} />}
        {view === "diagram" && <PlanDiagram selection={selection} />}
        {inSource && <SourceEditor project={editor.project.id} file={file} draft={draft} sought={sought} />}
        {!inSource && current && (
          <Details
            key={selection.chosen}
            selection={selection}
            entry={current}
            onLeave={() => focus("[role=tree], [role=listbox]")}
          />
        )}
      </div>
    </div>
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
