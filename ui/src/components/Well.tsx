// A ruled box in a page for a list or a log. It is as high as its content up to a limit, and then scrolls.

import { type ReactNode, useState } from "react";
import { VirtualList } from "./VirtualList";
import styles from "./Well.module.css";

export function Well({ children }: { children: ReactNode }) {
  return <div className={styles.well}>{children}</div>;
}

interface ListProps<T> {
  label: string;
  rows: T[];
  rowKey: (row: T) => string;
  rowHeight?: number;
  role?: "list";
  children: (row: T) => ReactNode;
}

/** Rows that are there to be read, however many. */
export function ListWell<T>(props: ListProps<T>) {
  const [current, setCurrent] = useState<string>();
  return (
    <Well>
      <VirtualList
        {...props}
        rowHeight={props.rowHeight ?? 28}
        current={current}
        onMove={(row) => setCurrent(props.rowKey(row))}
      />
    </Well>
  );
}

export function PathWell({ label, paths }: { label: string; paths: string[] }) {
  return (
    <ListWell label={label} rows={paths} rowKey={(path) => path}>
      {(path) => (
        <span className="truncate" title={path}>
          {path}
        </span>
      )}
    </ListWell>
  );
}

/** A few lines of output, set apart. */
export function Excerpt({ children }: { children: ReactNode }) {
  return <div className={styles.excerpt}>{children}</div>;
}
