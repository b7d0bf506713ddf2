// The only file that speaks to Tauri. Every promise here rejects with a `Refusal`.

import { Channel, type InvokeArgs, invoke } from "@tauri-apps/api/core";
import type { BackgroundJobId, Event, ItemId, Methods, ProjectId, Refusal, RunId } from "./protocol";

export type Method = keyof Methods;
export type Params<M extends Method> = Methods[M]["params"];
export type Reply<M extends Method> = Methods[M]["reply"];

type Signal = { type: "event"; event: Event } | { type: "lost"; error: Refusal };

async function ask<T>(command: string, args?: InvokeArgs): Promise<T> {
  try {
    return await invoke<T>(command, args);
  } catch (cause) {
    // Tauri's own failures are strings.
    const isRefusal = typeof cause === "object" && cause !== null && "code" in cause;
    throw isRefusal ? cause : ({ code: "internal", message: String(cause), hint: null } satisfies Refusal);
  }
}

/** For a read. What changes something goes through `call`, which keeps the cache fresh. */
export function request<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
  return ask("call", { method, params });
}

/** For a request that the daemon holds until there is news. A restart cuts that off, so it is made once more. */
export function hold<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
  return request(method, params).catch((error: Refusal) =>
    error.code === "daemon_unreachable" ? request(method, params) : Promise.reject(error),
  );
}

/** Resolves once every later event will be heard. `onLost` is the end of the subscription. */
export function subscribe(onEvent: (event: Event) => void, onLost: (error: Refusal) => void): Promise<void> {
  const channel = new Channel<Signal>((signal) =>
    signal.type === "event" ? onEvent(signal.event) : onLost(signal.error),
  );
  return ask("subscribe", { channel });
}

/** The folder named on the command line. */
export function launchFolder(): Promise<string | null> {
  return ask("launch_folder");
}

/** Null if the person closes the picker. */
export function pickFolder(): Promise<string | null> {
  return ask("pick_folder");
}

/** Null if the person closes the picker. */
export function pickProgram(): Promise<string | null> {
  return ask("pick_program");
}

/** Asks where to save a file, suggesting `name`, and has `write` save it. Null if the person closes the picker. */
export async function saveAs<T>(name: string, write: (to: string) => Promise<T>): Promise<T | null> {
  const to = await ask<string | null>("pick_save_path", { name });
  return to === null ? null : write(to);
}

/** Opens a web address in the person's browser. */
export function openAddress(address: string): Promise<void> {
  return ask("open_address", { address });
}

export type Program = "editor" | "terminal" | "files";

/** Opens a proposal's files for the person to edit. */
export function openChange(item: ItemId, program: Program): Promise<void> {
  return ask("open_change", { item, program });
}

/** Opens the home page of the sample in this folder. */
export function openSampleSite(folder: string): Promise<void> {
  return ask("open_sample_site", { folder });
}

/** Where the person asked to be taken, from the tray, a notification or a second launch. */
export type Summons =
  | { type: "inbox"; item: ItemId | null }
  | { type: "run"; project: ProjectId; run: RunId }
  | { type: "background_job"; project: ProjectId; id: BackgroundJobId }
  | { type: "folder"; path: string };

export function awaitSummons(onSummons: (summons: Summons) => void): Promise<void> {
  return ask("await_summons", { channel: new Channel(onSummons) });
}

/** Says which item is on screen. */
export function showing(item: ItemId | null): Promise<void> {
  return ask("showing", { item });
}

/** Whether the app starts at login, after changing that if `on` is given. */
export function startAtLogin(on?: boolean): Promise<boolean> {
  return ask("start_at_login", { on });
}

/** Draws the whole page this many times its usual size. */
export function zoom(factor: number): Promise<void> {
  return ask("zoom", { factor });
}
