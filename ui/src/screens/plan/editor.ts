// Changes to one plan file, and the history that undoes them. Changes are made one at a time, each on the
// text that the one before left. Each names the text that it was made on, so the daemon can join it to what
// was saved elsewhere, or answer with a clash.

import { createStore } from "zustand";
import { cache, call } from "../../api/cache";
import type { PlanEdit, PlanFile, PlanSaving, Project, Refusal } from "../../api/protocol";
import { writeDraft } from "../../state/drafts";
import { type Entry, type Outline, outlineOf } from "./outline";

const STEPS_KEPT = 50;

interface Step {
  before: string;
  after: string;
}

interface EditorState {
  undo: Step[];
  redo: Step[];
  /** The drafts that a field on screen shows. */
  inFields: string[];
  error?: Refusal;
}

/** The text of a field that the person types over. */
interface Typed<E> {
  value: (entry: E) => string;
  /** The typing has been saved, or is now held by a clash. */
  onDelivered: () => void;
}

interface Saved {
  file: PlanFile;
  /** The task or phase that was changed, as it is now. */
  entry?: Entry;
}

/** Nothing where the change was refused or clashed; a refusal is in the editor's state, and a clash is a draft. */
type Saving = Promise<Saved | undefined>;

const editors = new Map<string, Editor>();

/** An editor outlasts the screen, so that a look at the Inbox loses no history. */
export function editorOf(project: Project, file: PlanFile): Editor {
  const key = `${project.path}\n${file.path}`;
  const editor = editors.get(key) ?? new Editor(key, project, file);
  editors.set(key, editor);
  return editor;
}

/** Resolves once every change so far, to any plan, is saved or refused. */
export async function allSettled(): Promise<void> {
  await Promise.all([...editors.values()].map((editor) => editor.settled()));
}

export class Editor {
  readonly state = createStore<EditorState>(() => ({ undo: [], redo: [], inFields: [] }));
  /** A phase, or a task without an id, is named after its title. This leads from its old name to its new. */
  private readonly renamed = new Map<string, string>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly key: string,
    readonly project: Project,
    /** The newest reading. The screen keeps it so. */
    public file: PlanFile,
  ) {}

  /** What the key of each of this plan's drafts starts with. */
  get drafts(): string {
    return `plan ${this.key}\n`;
  }

  newDraftKey(kind: "edit" | "clash"): string {
    return `${this.drafts}${kind} ${Date.now()} ${Math.random()}`;
  }

  find(outline: Outline, id: string | undefined): Entry | undefined {
    let name = id;
    for (let hops = 0; name !== undefined && hops <= this.renamed.size; hops += 1) {
      const entry = outline.byId.get(name);
      if (entry) return entry;
      name = this.renamed.get(name);
    }
    return undefined;
  }

  /** A change that is about no one task or phase, or that was made on the text `base`. */
  add(edit: PlanEdit, base?: string): Saving {
    return this.save(() => call("plan/edit", { ...this.place(), base: base ?? this.file.text, edit }));
  }

  /**
   * Changes an entry of `seen` wherever it stands now. If it is gone, or the value that the person `typed` over
   * has changed since, the change is made on `seen`, which brings the two versions together as a clash.
   */
  change<E extends Entry>(
    seen: PlanFile,
    entry: E,
    edit: (entry: E, outline: Outline) => PlanEdit,
    typed?: Typed<E>,
  ): Saving {
    return this.saveEntry(seen, entry, typed, (base, own) =>
      call("plan/edit", { ...this.place(), base: base.text, edit: edit(own, outlineOf(base)) }),
    );
  }

  attach(seen: PlanFile, task: Entry, name: string, base64: string): Saving {
    return this.saveEntry(seen, task, undefined, (base, { line }) =>
      call("plan/attach", { ...this.place(), base: base.text, line, name, base64 }),
    );
  }

  /** Saves how `text` differs from `base`. */
  replace(base: string, text: string): Saving {
    return this.save(() => call("plan/save", { ...this.place(), base, text }));
  }

  /** The same for typing in the source, which shows its own clash. */
  replaceSource(base: string, text: string): Saving {
    return this.save(async () => {
      const saving = await call("plan/save", { ...this.place(), base, text });
      return saving.type === "saved" ? saving : undefined;
    });
  }

  /** Takes back only what the last step changed, so a status that a run wrote since then stays. */
  travel(way: "undo" | "redo"): Saving {
    return this.save(
      async () => {
        const steps = this.state.getState()[way];
        const step = steps.at(-1);
        if (!step) return undefined;
        const saving = await call("plan/save", { ...this.place(), base: step.after, text: step.before });
        this.state.setState({ [way]: steps.slice(0, -1) });
        return saving;
      },
      (step, { undo, redo }) => (way === "undo" ? { redo: [...redo, step] } : { undo: [...undo, step] }),
    );
  }

  /** Resolves once every change so far is saved or refused. */
  async settled(): Promise<void> {
    await this.queue;
  }

  /** Ends the draft `key` once `saving` has saved it, or turned it into a clash. After a refusal it stays. */
  async deliver(key: string, saving: () => Saving) {
    this.dismiss();
    await saving();
    if (!this.state.getState().error) writeDraft(key);
  }

  /** Marks a draft as shown by a field, until the function that this returns is called and its saving is over. */
  showInField(key: string): () => void {
    this.state.setState(({ inFields }) => ({ inFields: [...inFields, key] }));
    const release = ({ inFields }: EditorState) => ({
      inFields: inFields.toSpliced(inFields.indexOf(key), 1),
    });
    return () => void this.settled().then(() => this.state.setState(release));
  }

  dismiss() {
    this.state.setState({ error: undefined });
  }

  private place() {
    return { project: this.project.id, plan: this.file.path };
  }

  private async saveEntry<E extends Entry>(
    seen: PlanFile,
    entry: E,
    typed: Typed<E> | undefined,
    send: (base: PlanFile, entry: E) => Promise<PlanSaving>,
  ): Saving {
    return this.save(async () => {
      const now = this.find(outlineOf(this.file), entry.id) as E | undefined;
      const current = now !== undefined && typed?.value(now) === typed?.value(entry);
      const saving = await (current ? send(this.file, now) : send(seen, entry));
      const id = saving.type === "saved" && outlineOf(saving.file).byLine.get(saving.line ?? 0)?.id;
      if (typed && id) this.renamed.set((now ?? entry).id, id);
      typed?.onDelivered();
      return saving;
    });
  }

  private save(
    send: () => Promise<PlanSaving | undefined>,
    record = (step: Step, { undo }: EditorState): Partial<EditorState> => ({
      undo: [...undo.slice(1 - STEPS_KEPT), step],
      redo: [],
    }),
  ): Saving {
    const turn = async (): Saving => {
      const saving = await send().catch((error: Refusal) => void this.state.setState({ error }));
      if (!saving) return undefined;
      this.dismiss();
      if (saving.type === "clash") return void writeDraft(this.newDraftKey("clash"), saving);

      const { before, file, line } = saving;
      this.file = file;
      cache.setQueriesData<PlanFile>({ queryKey: ["plan/read", { project: this.project.id }] }, (known) =>
        known?.path === file.path ? file : undefined,
      );
      if (before !== file.text) this.state.setState((state) => record({ before, after: file.text }, state));
      return { file, entry: outlineOf(file).byLine.get(line ?? 0) };
    };
    const done = this.queue.then(turn);
    this.queue = done;
    return done;
  }
}
