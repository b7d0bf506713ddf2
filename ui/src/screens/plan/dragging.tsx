// Dragging a task to another place in the plan, or onto the task that it is to come after. A label at the
// pointer says what letting go would do. The panel's buttons do the same by keyboard.

import { type PointerEvent as ReactPointerEvent, useEffect, useEffectEvent, useState } from "react";
import { createPortal } from "react-dom";
import { t } from "../../text/language";
import { setWaiting } from "./Dependencies";
import styles from "./dragging.module.css";
import type { Entry, TaskEntry } from "./outline";
import type { Selection } from "./selection";

/** A press that moves less than this is a click. */
const THRESHOLD = 6;
/** This near the list's top or bottom, each move of the pointer scrolls by as much. */
const EDGE = 24;

interface Drop {
  target: Entry;
  way: "above" | "below" | "into" | "after";
}

interface Drag {
  entry: TaskEntry;
  links: boolean;
  list: Element;
  x: number;
  y: number;
  hasMoved?: boolean;
  drop?: Drop;
}

function dropAt({ entry, links }: Drag, { outline }: Selection, x: number, y: number): Drop | undefined {
  const element = document.elementFromPoint(x, y)?.closest<HTMLElement>("[data-entry]");
  const target = outline.byId.get(element?.dataset.entry ?? "");
  if (!element || !target || target.id === entry.id) return undefined;
  if (target.kind === "phase")
    return links || entry.task.parent !== null ? undefined : { target, way: "into" };
  const { top, height } = element.getBoundingClientRect();
  return { target, way: links ? "after" : y < top + height / 2 ? "above" : "below" };
}

function carryOut(selection: Selection, entry: TaskEntry, { target, way }: Drop) {
  const { editor, file } = selection;
  if (way === "after" && target.kind === "task")
    return setWaiting({ selection, entry }, target.task.key, true);
  void editor.change(file, entry, ({ line }, now) => {
    const other = editor.find(now, target.id)?.line ?? 0;
    return way === "into"
      ? { type: "move_to_phase", line, phase: other }
      : { type: "place_task", line, beside: other, above: way === "above" };
  });
}

function describe({ links, drop }: Drag): string {
  if (!drop)
    return links ? t("Drop it on the task that must be finished first") : t("Drop it where it should go");
  const { title } = drop.target;
  return {
    above: t("Move above “{title}”", { title }),
    below: t("Move below “{title}”", { title }),
    into: t("Move to “{title}”", { title }),
    after: t("Wait for “{title}”", { title }),
  }[drop.way];
}

export function useDragging(selection: Selection) {
  const [drag, setDrag] = useState<Drag>();

  const onMove = useEffectEvent(({ clientX: x, clientY: y }: PointerEvent) => {
    if (!drag || (!drag.hasMoved && Math.hypot(x - drag.x, y - drag.y) < THRESHOLD)) return;
    const { top, bottom } = drag.list.getBoundingClientRect();
    if (y < top + EDGE || y > bottom - EDGE) drag.list.scrollBy({ top: y < top + EDGE ? -EDGE : EDGE });
    setDrag({ ...drag, x, y, hasMoved: true, drop: dropAt(drag, selection, x, y) });
  });
  const onRelease = useEffectEvent(({ clientX: x, clientY: y }: PointerEvent) => {
    const drop = drag && dropAt(drag, selection, x, y);
    if (drop && (drag.hasMoved || Math.hypot(x - drag.x, y - drag.y) >= THRESHOLD))
      carryOut(selection, drag.entry, drop);
    setDrag(undefined);
  });
  const isHeld = drag !== undefined;
  useEffect(() => {
    if (!isHeld) return;
    const listening = new AbortController();
    const { signal } = listening;
    const cancel = () => setDrag(undefined);
    addEventListener("pointermove", onMove, { signal });
    addEventListener("pointerup", onRelease, { signal });
    addEventListener("pointercancel", cancel, { signal });
    addEventListener("keydown", ({ key }) => key === "Escape" && cancel(), { signal, capture: true });
    return () => listening.abort();
  }, [isHeld]);

  return {
    /** The `onPointerDown` of what can be picked up. With `links`, it is dropped on what it is to come after. */
    pickUp: (entry: Entry, links: boolean) => (event: ReactPointerEvent) => {
      const list = event.currentTarget.closest("[role=tree], [role=listbox]");
      if (entry.kind !== "task" || !list || event.button !== 0 || event.target instanceof HTMLInputElement)
        return;
      event.stopPropagation();
      setDrag({ entry, links, list, x: event.clientX, y: event.clientY });
    },
    /** The attributes of what can be dropped on. */
    target: ({ id }: Entry) => ({
      "data-entry": id,
      "data-drop": drag?.drop?.target.id === id ? drag.drop.way : undefined,
    }),
    label:
      drag?.hasMoved &&
      createPortal(
        <p
          className={`${styles.label} truncate`}
          style={{ left: drag.x + 16, top: drag.y + 16 }}
          role="status"
        >
          {describe(drag)}
        </p>,
        document.body,
      ),
  };
}

export type Dragging = ReturnType<typeof useDragging>;
