// A job's logs: the choice of one, the search through it, and its lines.

import { useInfiniteQuery } from "@tanstack/react-query";
import { Check, ChevronDown, FileText, SquareTerminal } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useState } from "react";
import { MenuTrigger } from "react-aria-components";
import type { BackgroundJobView } from "../../api/protocol";
import { request } from "../../api/shell";
import { Button } from "../../components/Button";
import { MenuItem, PopupMenu } from "../../components/Overlay";
import { Refused } from "../../components/Refused";
import { SearchField } from "../../components/SearchField";
import { VirtualList } from "../../components/VirtualList";
import { Spans } from "../../features/background-jobs/Spans";
import { plural, t } from "../../text/language";
import layout from "./BackgroundJob.module.css";
import styles from "./Log.module.css";
import { LogLines } from "./LogLines";
import { useLog } from "./log";

/** A search goes on by itself until it has found this many. */
const ENOUGH = 100;
const PAUSE_MS = 500;

export function Logs({ backgroundJob, views }: { backgroundJob: BackgroundJobView; views: ReactNode }) {
  const [log, setLog] = useState(0);
  const [text, setText] = useState("");
  const [found, setFound] = useState<number>();
  const names = [t("Output"), ...backgroundJob.spec.logs.map((path) => path.split(/[/\\]/).at(-1) as string)];
  const choose = (number: number) => {
    setLog(number);
    setFound(undefined);
  };
  const search = (words: string) => {
    setText(words);
    setFound(undefined);
  };
  return (
    <>
      <div className={layout.tools}>
        {views}
        {names.length > 1 && (
          <MenuTrigger>
            <Button icon={ChevronDown}>
              <span className={`${styles.name} truncate`}>{names[log]}</span>
            </Button>
            <PopupMenu>
              {[...names.entries()].map(([number, name]) => (
                <MenuItem
                  key={number}
                  icon={number === 0 ? SquareTerminal : FileText}
                  label={name}
                  aside={number === log && <Check role="img" aria-label={t("Shown")} />}
                  onAction={() => choose(number)}
                />
              ))}
            </PopupMenu>
          </MenuTrigger>
        )}
        <SearchField label={t("Search the log")} onSearch={search} />
        {found !== undefined && <Button onPress={() => setFound(undefined)}>{t("Matches")}</Button>}
      </div>
      {text && found === undefined ? (
        <Matches backgroundJob={backgroundJob} log={log} text={text} onOpen={setFound} />
      ) : (
        <LogLines key={`${log} ${found}`} backgroundJob={backgroundJob} log={log} found={found} />
      )}
    </>
  );
}

interface MatchesProps {
  backgroundJob: BackgroundJobView;
  log: number;
  text: string;
  onOpen: (at: number) => void;
}

function Matches({ backgroundJob: { id: backgroundJob, state }, log, text, onOpen }: MatchesProps) {
  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = useInfiniteQuery({
    queryKey: ["workload/search", { workload: backgroundJob, log, text }],
    queryFn: ({ pageParam: before }) =>
      request("workload/search", { workload: backgroundJob, log, text, before }),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => page.earlier,
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  const lines = useMemo(() => data?.pages.flatMap((page) => page.lines) ?? [], [data]);
  const [current, setCurrent] = useState<string>();
  useEffect(() => {
    if (data && !error && !isFetching && hasNextPage && lines.length < ENOUGH) void fetchNextPage();
  }, [data, error, isFetching, hasNextPage, lines, fetchNextPage]);

  // The search is made again when the log has grown, and the less often the more of it had to be read.
  const version = useLog(backgroundJob, log, state === "running").pages[0]?.version;
  const [searched, setSearched] = useState<string>();
  const searchAgain = useEffectEvent(() => [setSearched(version), refetch()]);
  const pause = version !== searched && !isFetching ? PAUSE_MS * (data?.pages.length ?? 1) : undefined;
  useEffect(() => {
    if (pause === undefined) return;
    const timer = setTimeout(searchAgain, pause);
    return () => clearTimeout(timer);
  }, [pause]);

  if (error) return <Refused error={error} onRetry={refetch} />;
  const total = hasNextPage
    ? plural(lines.length, "{count} line so far, latest first", "{count} lines so far, latest first")
    : plural(lines.length, "{count} line, latest first", "{count} lines, latest first");
  return (
    <>
      <p className={styles.status} role="status">
        {lines.length > 0 ? total : !data || hasNextPage ? t("Searching…") : t("No line holds that.")}
      </p>
      <VirtualList
        label={t("Matches")}
        rows={lines}
        rowKey={({ at }) => String(at)}
        rowHeight={28}
        current={current}
        onMove={({ at }) => setCurrent(String(at))}
        onOpen={({ at }) => onOpen(at)}
        onEnd={() => hasNextPage && fetchNextPage({ cancelRefetch: false })}
      >
        {({ spans }) => (
          <code className="truncate">
            <Spans spans={spans} />
          </code>
        )}
      </VirtualList>
    </>
  );
}
