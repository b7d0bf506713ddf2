// The lines of a log. It keeps to the end until the person scrolls away, and reads more as they near an edge.

import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDownToLine, ArrowUpToLine } from "lucide-react";
import { useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";
import type { BackgroundJobView, LogLine } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Refused } from "../../components/Refused";
import { Spans } from "../../features/background-jobs/Spans";
import { t } from "../../text/language";
import styles from "./Log.module.css";
import { useLog } from "./log";

const LINE = 20;
const NEAR = 50 * LINE;

interface Props {
  backgroundJob: BackgroundJobView;
  log: number;
  /** The place of a line to start at, and to mark. */
  found?: number;
}

export function LogLines({ backgroundJob, log: number, found }: Props) {
  const running = backgroundJob.state === "running";
  const log = useLog(backgroundJob.id, number, running, found);
  const { pages, following, setFollowing } = log;
  const lines = useMemo(() => pages.flatMap((page) => page.lines), [pages]);
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE,
    overscan: 12,
  });

  // The line at the top stays where it is while pages come and go around it.
  const anchor = useRef({ at: found ?? 0, offset: -5 * LINE });
  const lastTop = useRef(0);
  const readOn = (box: HTMLElement) => {
    if (box.scrollTop < NEAR) log.readEarlier();
    if (box.scrollHeight - box.scrollTop - box.clientHeight < NEAR) log.readLater();
  };
  const settle = useEffectEvent((all: LogLine[]) => {
    const box = scroller.current;
    if (!box || pages.length === 0) return;
    const index = all.findIndex(({ at }) => at >= anchor.current.at);
    box.scrollTop = following ? box.scrollHeight : index * LINE + anchor.current.offset;
    lastTop.current = box.scrollTop;
    if (!following) readOn(box);
  });
  useLayoutEffect(() => {
    settle(lines);
    // A note that appears above takes room from the box, and would push its end out of view.
    const observer = new ResizeObserver(() => settle(lines));
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [lines]);

  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }) => {
    const moved = box.scrollTop - lastTop.current;
    if (moved === 0) return;
    lastTop.current = box.scrollTop;
    anchor.current = { at: lines[Math.floor(box.scrollTop / LINE)]?.at ?? 0, offset: box.scrollTop % LINE };
    const atBottom = box.scrollHeight - box.scrollTop - box.clientHeight < LINE;
    if (atBottom && moved > 0 && log.atEnd) setFollowing(true);
    else if (!atBottom && moved < 0) setFollowing(false);
    if (!following) readOn(box);
  };
  const toStart = () => {
    anchor.current = { at: 0, offset: 0 };
    log.jump(0);
  };

  if (log.error) return <Refused error={log.error} onRetry={() => log.jump(0)} />;
  const shown = virtualizer.getVirtualItems();
  const nothing = running
    ? t("Nothing has been written yet.")
    : t("Nothing was written, or it is no longer kept.");
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it */}
      <section ref={scroller} className={styles.log} aria-label={t("Log")} tabIndex={0} onScroll={onScroll}>
        {pages[0] && lines.length === 0 && <p className={styles.status}>{pages[0].problem ?? nothing}</p>}
        {/* In the flow of the page, so that what is copied keeps its line breaks. */}
        <div className={styles.track} style={{ height: lines.length * LINE, paddingTop: shown[0]?.start }}>
          {shown.map(({ index }) => {
            const { at, spans } = lines[index] as LogLine;
            return (
              <code key={at} className={styles.line} data-found={at === found}>
                <Spans spans={spans} />
              </code>
            );
          })}
        </div>
      </section>
      <div className={styles.foot}>
        <span className="truncate muted small" role="status">
          {log.replaced && t("The file was rotated or emptied. This is the new one.")}{" "}
          {following && running && t("Following the end.")}
        </span>
        <Button variant="quiet" icon={ArrowUpToLine} onPress={toStart}>
          {t("Go to the top")}
        </Button>
        <Button
          variant="quiet"
          icon={ArrowDownToLine}
          isDisabled={following}
          onPress={() => setFollowing(true)}
        >
          {t("Go to the end")}
        </Button>
      </div>
    </>
  );
}
