// A node in the graph: what it is for, and who would get it.

import { Ban, Eye, Hammer, Pin, UserRound } from "lucide-react";
import type { GraphNode, NodeAssignment } from "../../../api/protocol";
import { Status } from "../../../components/Status";
import { plural, t } from "../../../text/language";
import styles from "./GraphScreen.module.css";

export interface NodeProps {
  node: GraphNode;
  /** Without one, it goes to the person. */
  assignment?: NodeAssignment;
}

export function NodeCard({ node, assignment }: NodeProps) {
  const checks = plural(node.checks.length + node.judged.length, "{count} check", "{count} checks");
  return (
    <>
      <p className="truncate" title={node.objective}>
        <strong>{node.objective}</strong>
      </p>
      <p className={`${styles.line} small`}>
        <Worker assignment={assignment} />
      </p>
      <p className="truncate muted small">{assignment ? `${node.id} · ${checks}` : node.id}</p>
    </>
  );
}

function Worker({ assignment }: { assignment?: NodeAssignment }) {
  if (!assignment) return <Status icon={UserRound} tone="warn" label={t("You decide")} />;
  const chosen = assignment.candidates.find(({ worker_id }) => worker_id === assignment.worker_id);
  if (!chosen) return <Status icon={Ban} tone="bad" label={t("No agent can take it")} />;
  const changes = (assignment.risk_manifest?.write_paths.length ?? 0) > 0;
  return (
    <>
      {changes ? (
        <Hammer role="img" aria-label={t("Changed by")} />
      ) : (
        <Eye role="img" aria-label={t("Read by")} />
      )}
      <span className="truncate">{chosen.name}</span>
      {assignment.pinned && <Pin role="img" aria-label={t("You chose it")} />}
    </>
  );
}
