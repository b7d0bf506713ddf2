// What a job said and did, live. It keeps to the newest entry until the person scrolls away from it.

import { useVirtualizer } from "@tanstack/react-virtual";
import { CircleAlert, Info, type LucideIcon, Wrench } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { Entry, EntryKind, JobId } from "../api/protocol";
import { useTranscript } from "../api/transcript";
import { t, worded } from "../text/language";
import { Details } from "./Details";
import { RefusedInline } from "./Refused";
import styles from "./Transcript.module.css";

const MARKS = worded(
  (): Partial<Record<EntryKind, [LucideIcon, string]>> => ({
    tool: [Wrench, t("Tool")],
    error: [CircleAlert, t("Error")],
    note: [Info, t("Note")],
  }),
);

interface Props {
  job: JobId;
  label: string;
}

export function Transcript(props: Props) {
  const [attempt, setAttempt] = useState(0);
  return <Entries key={`${props.job} ${attempt}`} {...props} onRetry={() => setAttempt(attempt + 1)} />;
}

function Entries({ job, label, onRetry }: Props & { onRetry: () => void }) {
  const { entries, ended, error } = useTranscript(job);
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const virtualizer = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 20,
    overscan: 8,
  });
  const height = virtualizer.getTotalSize();
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: height });
  }, [height]);

  // New output moves the end away too, so only a move upwards counts as leaving it.
  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }) => {
    if (box.scrollHeight - box.scrollTop - box.clientHeight < 24) following.current = true;
    else if (box.scrollTop < lastTop.current) following.current = false;
    lastTop.current = box.scrollTop;
  };

  if (error) return <RefusedInline error={error} onRetry={onRetry} />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
    <section ref={scroller} className={styles.transcript} aria-label={label} tabIndex={0} onScroll={onScroll}>
      {entries.length === 0 && (
        <p className="muted">{ended ? t("Nothing was printed.") : t("Waiting for output…")}</p>
      )}
      <div className={styles.track} style={{ height }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const { kind, text } = entries[index] as Entry;
          const [Icon, mark] = MARKS()[kind] ?? [];
          return (
            <div
              key={index}
              ref={virtualizer.measureElement}
              className={styles.entry}
              style={{ top: start }}
              data-index={index}
              data-kind={kind}
            >
              {Icon && <Icon role="img" aria-label={mark} />}
              {kind === "answer" ? (
                <Details label={t("Handed in its answer")}>
                  <code>{text}</code>
                </Details>
              ) : (
                <span className="prose">{text}</span>
              )}
            </div>
          );
        })}
      </div>
    </section>
  );
}
