// The edited files, each with a tick for whether it is saved.

import { useMemo, useState } from "react";
import type { GitState } from "../../api/protocol";
import { Tick } from "../../components/Fields";
import { VirtualList } from "../../components/VirtualList";
import { Well } from "../../components/Well";
import { t } from "../../text/language";

/** The person's own choice for each path that they have ticked or unticked. */
export type Choices = Record<string, boolean>;

/** A doubtful file is saved only if it is ticked. */
export function tickedOf({ edits, doubtful }: GitState, choices: Choices): string[] {
  const chosen = new Map([...doubtful.map(({ path }) => [path, false] as const), ...Object.entries(choices)]);
  return edits.filter((path) => chosen.get(path) ?? true);
}

interface Props {
  git: GitState;
  ticked: string[];
  onTick: (path: string, on: boolean) => void;
}

export function EditTicks({ git: { edits, doubtful }, ticked, onTick }: Props) {
  const [current, setCurrent] = useState<string>();
  const reasons = useMemo(() => new Map(doubtful.map(({ path, reason }) => [path, reason])), [doubtful]);
  const rows = useMemo(() => [...new Set([...reasons.keys(), ...edits])], [reasons, edits]);
  const on = new Set(ticked);
  return (
    <Well>
      <VirtualList
        label={t("Edited files")}
        rows={rows}
        rowKey={(path) => path}
        rowHeight={28}
        current={current}
        onMove={setCurrent}
        onOpen={(path) => onTick(path, !on.has(path))}
        rowAttributes={(path) => ({ "aria-checked": on.has(path) })}
      >
        {(path) => (
          <>
            <Tick state={on.has(path)} />
            <span className="truncate" title={path}>
              {path}
            </span>
            <span className="truncate muted small" title={reasons.get(path)}>
              {reasons.get(path)}
            </span>
          </>
        )}
      </VirtualList>
    </Well>
  );
}
