// The layout that a plan, a run and a task graph share: tools above one view, with a panel beside it.

import type { ComponentProps, ReactNode } from "react";
import styles from "./Layout.module.css";

export const Bench = (props: ComponentProps<"div">) => <div {...props} className={styles.bench} />;
export const Tools = ({ children }: { children: ReactNode }) => (
  <div className={styles.tools}>{children}</div>
);
export const Panes = ({ children }: { children: ReactNode }) => (
  <div className={styles.panes}>{children}</div>
);
export const View = ({ children }: { children: ReactNode }) => <div className={styles.view}>{children}</div>;

const reveal = (panel: HTMLElement | null) => panel?.scrollIntoView({ block: "nearest" });

/** Where there is no room for both, it takes the view's place. */
export function Panel({ label, children }: { label: string; children: ReactNode }) {
  return (
    <aside ref={reveal} className={styles.panel} aria-label={label}>
      {children}
    </aside>
  );
}

/** The first line of a panel: what it is about, and its buttons. */
export function PanelHeading({ title, children }: { title: ReactNode; children: ReactNode }) {
  return (
    <div className={styles.heading}>
      <h2>{title}</h2>
      {children}
    </div>
  );
}
