// Every call, newest first, read a page at a time.

import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheck } from "lucide-react";
import { useMemo, useState } from "react";
import type { AgentCall, CallFilter } from "../../api/protocol";
import { request } from "../../api/shell";
import { Checkbox, TextField } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { VirtualList } from "../../components/VirtualList";
import { Well } from "../../components/Well";
import { dateAndTime, dollars, duration, number, taskNumber } from "../../text/format";
import { t } from "../../text/language";
import { DUTIES } from "../../text/workers";
import styles from "./Usage.module.css";

const PAGE = 200;

interface Props {
  filter: CallFilter;
  onNarrow: (filter: Pick<CallFilter, "search" | "failed_only">) => void;
}

export function CallLog({ filter, onNarrow }: Props) {
  const { search, failed_only } = filter;
  const pages = useInfiniteQuery({
    queryKey: ["usage/calls", { filter }],
    queryFn: ({ pageParam }) => request("usage/calls", { filter, offset: pageParam, limit: PAGE }),
    initialPageParam: 0,
    getNextPageParam: (last, _, offset) => (last.length === PAGE ? offset + PAGE : undefined),
    placeholderData: keepPreviousData,
  });
  // A call that ends between two pages pushes a row onto both.
  const calls = useMemo(
    () => [...new Map(pages.data?.pages.flat().map((row) => [row.job, row])).values()],
    [pages.data],
  );
  const [current, setCurrent] = useState<string>();
  return (
    <>
      <div className={styles.filters}>
        <TextField
          label={t("Find")}
          placeholder={t("A task, agent, model or run")}
          value={search}
          onChange={(search) => onNarrow({ search, failed_only })}
        />
        <Checkbox isSelected={failed_only} onChange={(failed_only) => onNarrow({ search, failed_only })}>
          {t("Only failed calls")}
        </Checkbox>
      </div>
      {pages.error && <RefusedInline error={pages.error} onRetry={pages.refetch} />}
      <div className={styles.log}>
        {pages.isSuccess && calls.length === 0 ? (
          <p className="muted">{t("No call matches.")}</p>
        ) : (
          <Well>
            <VirtualList
              label={t("Calls")}
              rows={calls}
              rowKey={({ job }) => job}
              rowHeight={48}
              current={current}
              onMove={({ job }) => setCurrent(job)}
              onEnd={() => pages.hasNextPage && void pages.fetchNextPage({ cancelRefetch: false })}
            >
              {(row) => <CallRow {...row} />}
            </VirtualList>
          </Well>
        )}
      </div>
    </>
  );
}

function CallRow({ at, project, subject, role, worker, model, usage, duration_ms, failure }: AgentCall) {
  const who = `${worker} ${DUTIES()[role]}`;
  const facts = [dateAndTime(at), who, failure && t("Failed"), model, project].filter(Boolean).join(" · ");
  const tooltip = [taskNumber(subject), facts, failure].filter(Boolean).join("\n");
  const tokens =
    usage &&
    t("{input} in ({cached} of those reused), {output} out", {
      input: number(usage.input_tokens),
      cached: number(usage.cached_tokens),
      output: number(usage.output_tokens),
    });
  return (
    <>
      {failure ? (
        <CircleAlert data-tone="bad" role="img" aria-label={t("Failed")} />
      ) : (
        <CircleCheck className="muted" role="img" aria-label={t("Answered")} />
      )}
      <span className={styles.call} title={tooltip}>
        <span className="truncate">{taskNumber(subject)}</span>
        <span>{tokens ?? <span className="muted">{t("Tokens not known")}</span>}</span>
        <span className="truncate muted small">{facts}</span>
        <span className="muted small">
          {usage?.dollars == null ? t("Cost not known") : dollars(usage.dollars)} · {duration(duration_ms)}
        </span>
      </span>
    </>
  );
}
