// Tasks and what builds on what, as cards. It is laid out again only when its shape or its width changes,
// and only the cards on screen are rendered.

import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import type { TaskId } from "../../api/protocol";
import { Drawn } from "../Drawn";
import { useKey } from "../keys";
import styles from "./Diagram.module.css";
import { columnsIn, type Edge, type Links, layOut, type Point, pathOf, type Size, type Wave } from "./layout";

/** Scrolling renders again once per this many pixels, and this much is rendered beyond each edge. */
const STEP = 128;

interface Props {
  label: string;
  links: Links;
  card: Size;
  /** Named rows that hold every task. */
  waves?: Wave[];
  /** A chain of tasks to mark. */
  path?: TaskId[];
  zoom?: number;
  /** The task whose row is first in view, unless one is selected. */
  start?: TaskId;
  selected?: TaskId;
  onSelect: (task: TaskId) => void;
  /** What a task's card holds. */
  children: (task: TaskId) => ReactNode;
}

export function Diagram(props: Props) {
  const { label, links, card, waves, path, zoom = 1, start, selected, onSelect, children } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [box, setBox] = useState({ width: 0, height: 0 });
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const measure = () => setBox({ width: element.clientWidth, height: element.clientHeight });
    // At once, or the first frame would show a single column.
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const shape = useMemo(
    () => JSON.stringify([links.map(({ id, depends }) => ({ id, depends })), waves]),
    [links, waves],
  );
  const columns = columnsIn(box.width / zoom, card);
  const layout = useMemo(() => {
    const [links, waves] = JSON.parse(shape) as [Links, Wave[] | null];
    return layOut(links, card, columns, waves ?? undefined);
  }, [shape, card, columns]);
  const order = useMemo(() => [...layout.nodes], [layout]);
  const next = useMemo(() => new Map(path?.map((task, at) => [task, path[at + 1]])), [path]);
  const width = Math.max(layout.width, box.width / zoom);
  const left = (width - layout.width) / 2;

  const point = selected === undefined ? undefined : layout.nodes.get(selected);
  const begin = useEffectEvent(() => {
    const y = start === undefined || point ? 0 : (layout.nodes.get(start)?.y ?? 0) * zoom;
    if (y > box.height / 2) scroller.current?.scrollTo({ top: y - card.height });
  });
  const measured = box.width > 0;
  useLayoutEffect(() => void (measured && begin()), [measured]);
  const show = useEffectEvent((element: HTMLElement, { x, y }: Point, zoom: number) =>
    reveal(
      element,
      { x: (left + x) * zoom, y: y * zoom },
      { width: card.width * zoom, height: card.height * zoom },
    ),
  );
  useEffect(() => {
    if (point && scroller.current && box.width > 0) show(scroller.current, point, zoom);
  }, [point, zoom, box.width]);

  const at = order.findIndex(([task]) => task === selected);
  const moveTo = (index: number) => {
    const next = order[Math.max(0, Math.min(index, order.length - 1))];
    if (next) onSelect(next[0]);
  };
  useKey("j", () => moveTo(at + 1));
  useKey("k", () => moveTo(at - 1));
  const onKeyDown = (event: KeyboardEvent) => {
    const [before, after] = [at - 1, at + 1];
    const moves = {
      ArrowUp: before,
      ArrowLeft: before,
      ArrowDown: after,
      ArrowRight: after,
      Home: 0,
      End: order.length,
    };
    const target = moves[event.key as keyof typeof moves];
    if (target === undefined) return;
    event.preventDefault();
    moveTo(target);
  };

  const spans = (from: number, to: number) =>
    to * zoom > top - STEP && from * zoom < top + box.height + 2 * STEP;
  const onScreen = ({ y }: Point) => spans(y, y + card.height);
  const touches = (edge: Edge) => edge.from === selected || edge.to === selected;
  const onPath = (edge: Edge) => next.get(edge.from) === edge.to;
  const yOf = (task: TaskId) => layout.nodes.get(task)?.y ?? 0;
  const drawn = (edge: Edge) => (layout.routed || touches(edge)) && spans(yOf(edge.from), yOf(edge.to));
  return (
    <div
      ref={scroller}
      className={styles.diagram}
      role="listbox"
      aria-label={label}
      aria-activedescendant={point && onScreen(point) ? `${id}-${at}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / STEP) * STEP)}
    >
      <div
        className={styles.extent}
        style={{ width: Math.floor(width * zoom), height: layout.height * zoom }}
      >
        {/* Even a scale of 1 makes every frame of scrolling dearer in WebKitGTK. */}
        <div
          className={styles.scaled}
          style={{ width, height: layout.height, scale: zoom === 1 ? "none" : String(zoom) }}
        >
          {layout.bands.map(
            ({ name, y, height }) =>
              spans(y, y + height) && (
                <div key={name} className={styles.band} style={{ top: y, height }} aria-hidden>
                  <span>{name}</span>
                </div>
              ),
          )}
          <div className={styles.canvas} style={{ left, width: layout.width }}>
            <svg className={styles.edges} aria-hidden>
              {layout.edges.filter(drawn).map((edge) => (
                <path
                  key={`${edge.from} ${edge.to}`}
                  d={pathOf(edge, layout.nodes, card)}
                  data-path={onPath(edge)}
                  data-selected={touches(edge)}
                />
              ))}
            </svg>
            {order.map(
              ([task, point], index) =>
                onScreen(point) && (
                  // biome-ignore lint/a11y: focus and keys stay with the listbox, which names its current option
                  <div
                    key={task}
                    id={`${id}-${index}`}
                    className={styles.node}
                    style={{ left: point.x, top: point.y, ...card }}
                    role="option"
                    aria-selected={task === selected}
                    aria-posinset={index + 1}
                    aria-setsize={order.length}
                    data-path={next.has(task)}
                    onClick={() => onSelect(task)}
                  >
                    <Drawn value={task} draw={children} />
                  </div>
                ),
            )}
          </div>
        </div>
      </div>
    </div>
  );
}

/** Scrolls as little as shows the whole of a task. */
function reveal(scroller: HTMLElement, { x, y }: Point, card: Size) {
  const nearest = (now: number, start: number, size: number, room: number) =>
    Math.min(start - 16, Math.max(now, start + size + 16 - room));
  scroller.scrollTo({
    left: nearest(scroller.scrollLeft, x, card.width, scroller.clientWidth),
    top: nearest(scroller.scrollTop, y, card.height, scroller.clientHeight),
  });
}
