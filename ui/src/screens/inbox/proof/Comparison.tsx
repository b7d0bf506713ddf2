// A page before and after: side by side, or one over the other with a slider between them.

import { useQuery } from "@tanstack/react-query";
import { type MouseEvent, useEffect, useRef, useState } from "react";
import { read } from "../../../api/cache";
import type { ItemId, PictureSpot, Pictures, Region } from "../../../api/protocol";
import { t } from "../../../text/language";
import styles from "./Comparison.module.css";

export type Layout = "beside" | "slider";

interface Marks {
  pins?: PictureSpot[];
  onPoint?: (spot: PictureSpot) => void;
}

interface Props extends Marks {
  item: ItemId;
  pictures: Pictures;
  layout: Layout;
}

export function Comparison({ item, pictures: { before, after, regions }, layout, ...marks }: Props) {
  const [share, setShare] = useState(50);
  const [earlier, later] = [t("Before"), t("After|a change")];
  return (
    <div className={styles.comparison} data-layout={layout}>
      <div className={`${styles.captions} muted small`}>
        {before && <span>{earlier}</span>}
        {layout === "slider" && (
          <input
            type="range"
            aria-label={t("How much of the earlier picture shows")}
            value={share}
            onChange={({ target }) => setShare(target.valueAsNumber)}
          />
        )}
        {after && <span>{later}</span>}
      </div>
      <div className={styles.frame} data-frame>
        {before && (
          <div
            className={styles.before}
            style={layout === "slider" ? { clipPath: `inset(0 ${100 - share}% 0 0)` } : undefined}
          >
            <Picture item={item} path={before} label={earlier} />
            {layout === "slider" && <span className={styles.divider} style={{ right: `${100 - share}%` }} />}
          </div>
        )}
        {after && (
          <div>
            <Picture item={item} path={after} label={later} regions={regions} {...marks} />
          </div>
        )}
      </div>
    </div>
  );
}

interface PictureProps extends Marks {
  item: ItemId;
  path: string;
  label: string;
  regions?: Region[];
}

export function Picture({ item, path, label, regions = [], pins = [], onPoint }: PictureProps) {
  // Pictures are large, so they are not kept for long once they have left the screen.
  const { data, error } = useQuery({ ...read("proposal/picture", { item, path }), gcTime: 10_000 });
  const [size, setSize] = useState<{ width: number; height: number }>();
  const image = useRef<HTMLImageElement>(null);
  const firstChange = regions[0]?.y;
  useEffect(() => {
    const frame = image.current?.closest("[data-frame]");
    if (!frame || !size || !image.current || firstChange === undefined) return;
    frame.scrollTop = (firstChange / size.height) * image.current.clientHeight - frame.clientHeight / 3;
  }, [size, firstChange]);
  if (error) return <p className="muted">{error.message}</p>;
  if (!data) return <div className={styles.waiting} />;

  const point = ({ currentTarget, clientX, clientY, detail }: MouseEvent) => {
    if (!size) return;
    const box = currentTarget.getBoundingClientRect();
    const middle = regions[0] ?? { x: 0, y: 0, ...size };
    // The keyboard has no place of its own, so it points at what changed first.
    const [x, y] =
      detail === 0
        ? [middle.x + middle.width / 2, middle.y + middle.height / 2]
        : [((clientX - box.x) / box.width) * size.width, ((clientY - box.y) / box.height) * size.height];
    onPoint?.({ picture: path, x: Math.max(0, Math.round(x)), y: Math.max(0, Math.round(y)) });
  };
  const across = (pixels: number) => `${(100 * pixels) / (size?.width ?? 1)}%`;
  const down = (pixels: number) => `${(100 * pixels) / (size?.height ?? 1)}%`;
  return (
    <div className={styles.picture} style={{ maxWidth: size?.width }}>
      <img
        ref={image}
        src={data}
        alt={label}
        onLoad={({ currentTarget: own }) => setSize({ width: own.naturalWidth, height: own.naturalHeight })}
      />
      {size &&
        regions.map(({ x, y, width, height }) => (
          <span
            key={`${x} ${y}`}
            className={styles.region}
            data-region
            style={{ left: across(x), top: down(y), width: across(width), height: down(height) }}
          />
        ))}
      {size &&
        pins.map(({ x, y }, index) => (
          <span key={`${x} ${y}`} className={styles.pin} style={{ left: across(x), top: down(y) }}>
            {index + 1}
          </span>
        ))}
      {onPoint && (
        <button
          type="button"
          className={styles.pointer}
          aria-label={t("Point at something to change")}
          onClick={point}
        />
      )}
    </div>
  );
}
