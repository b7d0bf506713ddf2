// The project's branches, to choose one from.

import { GitBranch } from "lucide-react";
import type { GitState } from "../../api/protocol";
import { VirtualList } from "../../components/VirtualList";
import { Well } from "../../components/Well";
import { t } from "../../text/language";

interface Props {
  git: GitState;
  current: string;
  onMove: (branch: string) => void;
}

export function Branches({ git, current, onMove }: Props) {
  return (
    <Well>
      <VirtualList
        label={t("Branches")}
        rows={git.branches}
        rowKey={(name) => name}
        rowHeight={28}
        current={current}
        onMove={onMove}
      >
        {(name) => (
          <>
            <GitBranch className="muted" />
            <span className="truncate">{name}</span>
            {name === git.branch && <span className="muted small">{t("You are here")}</span>}
          </>
        )}
      </VirtualList>
    </Well>
  );
}
