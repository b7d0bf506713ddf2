// What each agent turn of a run was given: under which grant, where it went, and what it was seen to read.

import { useQuery } from "@tanstack/react-query";
import { Cloud, Laptop, ReceiptText, SquareTerminal } from "lucide-react";
import { useState } from "react";
import { read } from "../../../api/cache";
import { useListings } from "../../../api/listings";
import type { CommandReceipt, JobId, Receipt, RunId } from "../../../api/protocol";
import { FileTree } from "../../../components/FileTree";
import { Placeholder } from "../../../components/Placeholder";
import { Loaded } from "../../../components/Refused";
import { Section } from "../../../components/Screen";
import { VirtualList } from "../../../components/VirtualList";
import { PathWell } from "../../../components/Well";
import { Visits } from "../../../features/hosts/Visits";
import { ACTIVITIES } from "../../../features/tasks/jobs";
import { dateAndTime, size, taskNumber, when } from "../../../text/format";
import { plural, t } from "../../../text/language";
import { destinationOf } from "../../../text/workers";
import styles from "./Receipts.module.css";

export function Receipts({ run }: { run: RunId }) {
  const [picked, setPicked] = useState<JobId>();
  const commands = useQuery(read("run/connections", { run })).data ?? [];
  const view = (turns: Receipt[]) => {
    const receipts = [...turns, ...commands].sort((one, other) => one.at - other.at);
    const shown = receipts.find(({ job }) => job === picked) ?? turns[0] ?? receipts[0];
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
          {(receipt) => (
            <>
              {"command" in receipt ? <CommandLine receipt={receipt} /> : <TurnLine receipt={receipt} />}
              <span className="muted small">{when(receipt.at)}</span>
            </>
          )}
        </VirtualList>
        {"command" in shown ? (
          <aside className={styles.detail} aria-label={t("Receipt")}>
            <code className="prose">{shown.command}</code>
            <Visits visits={shown.hosts} />
          </aside>
        ) : (
          <Detail key={shown.job} receipt={shown} />
        )}
      </div>
    );
  };
  return <Loaded query={useQuery(read("run/receipts", { run }))}>{view}</Loaded>;
}

function TurnLine({ receipt: { task, role, worker } }: { receipt: Receipt }) {
  return (
    <>
      {worker.provider === "local" ? <Laptop className="muted" /> : <Cloud className="muted" />}
      <span className={styles.turn}>
        <span className="truncate">
          {t("Task {task}: {title}", { task: taskNumber(task), title: ACTIVITIES()[role] })}
        </span>
        <span className="truncate muted small">{worker.name}</span>
      </span>
    </>
  );
}

function CommandLine({ receipt }: { receipt: CommandReceipt }) {
  return (
    <>
      <SquareTerminal className="muted" />
      <span className={styles.turn}>
        <span className="truncate">{receipt.command}</span>
      </span>
    </>
  );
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
      <Visits visits={receipt.hosts} />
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
