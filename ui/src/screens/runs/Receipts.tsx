// What each agent turn of a run was given: under which grant, where it went, and what it was seen to read.

import { useQuery } from "@tanstack/react-query";
import { Cloud, Laptop, ReceiptText } from "lucide-react";
import { useState } from "react";
import { read } from "../../api/cache";
import { useListings } from "../../api/listings";
import type { JobId, Receipt, RunId } from "../../api/protocol";
import { FileTree } from "../../components/FileTree";
import { Placeholder } from "../../components/Placeholder";
import { Loaded } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { VirtualList } from "../../components/VirtualList";
import { PathWell } from "../../components/Well";
import { ACTIVITIES } from "../../features/tasks/jobs";
import { dateAndTime, size, taskNumber, when } from "../../text/format";
import { plural, t } from "../../text/language";
import { destinationOf } from "../../text/workers";
import styles from "./Receipts.module.css";

export function Receipts({ run }: { run: RunId }) {
  const [picked, setPicked] = useState<JobId>();
  const view = (receipts: Receipt[]) => {
    const shown = receipts.find(({ job }) => job === picked) ?? receipts[0];
    if (!shown) {
      return (
        <Placeholder icon={ReceiptText} title={t("Nothing has been shared")}>
          <p className="muted">{t("Each time that an agent starts, what it was given is recorded here.")}</p>
        </Placeholder>
      );
    }
    return (
      <div className={styles.receipts}>
        <VirtualList
          main
          label={t("Receipts")}
          rows={receipts}
          rowKey={({ job }) => job}
          rowHeight={48}
          current={shown.job}
          onMove={({ job }) => setPicked(job)}
        >
          {({ task, role, worker, at }) => (
            <>
              {worker.provider === "local" ? <Laptop className="muted" /> : <Cloud className="muted" />}
              <span className={styles.turn}>
                <span className="truncate">
                  {t("Task {task}: {title}", { task: taskNumber(task), title: ACTIVITIES()[role] })}
                </span>
                <span className="truncate muted small">{worker.name}</span>
              </span>
              <span className="muted small">{when(at)}</span>
            </>
          )}
        </VirtualList>
        <Detail key={shown.job} receipt={shown} />
      </div>
    );
  };
  return <Loaded query={useQuery(read("run/receipts", { run }))}>{view}</Loaded>;
}

function Detail({ receipt }: { receipt: Receipt }) {
  const { job, worker, files, bytes } = receipt;
  const listings = useListings({ job });
  return (
    <aside className={styles.detail} aria-label={t("Receipt")}>
      <Section title={destinationOf(worker)}>
        <p className="muted">
          {t("{name}, {date}, under your consent no. {grant}", {
            name: worker.name,
            date: dateAndTime(receipt.at),
            grant: receipt.grant,
          })}
        </p>
      </Section>
      <Section
        title={t("It could read")}
        aside={
          <span className="muted">
            {plural(files, "{count} file, {size}", "{count} files, {size}", { size: size(bytes) })}
          </span>
        }
      >
        {files > 0 && <FileTree label={t("Files that it could read")} listings={listings} />}
      </Section>
      <Section
        title={t("It was seen to read")}
        aside={<span className="muted">{plural(receipt.read.length, "{count} file", "{count} files")}</span>}
      >
        {receipt.read.length > 0 && (
          <PathWell label={t("Files that it was seen to read")} paths={receipt.read} />
        )}
        <p className="muted small">
          {t("An agent's commands can read any of the files above without being seen.")}
        </p>
      </Section>
    </aside>
  );
}
