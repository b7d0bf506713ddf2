// Which steps serve each requirement, and what the combined result is held to.

import { CircleCheck, CircleDashed, CircleHelp, Eye, ListChecks, Shield } from "lucide-react";
import type { CompiledGraph, TaskId } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Row, Rows } from "../../../components/Rows";
import { Page, Section } from "../../../components/Screen";
import { Tag } from "../../../components/Status";
import { list } from "../../../text/format";
import { t, worded } from "../../../text/language";
import styles from "./GraphScreen.module.css";

/** The graph itself is the place for more. */
const NODES_NAMED = 12;

/** Each kind of requirement, when it is required and when it is not. */
const KINDS = worded(
  (): Record<string, [string, string]> => ({
    deliverable: [t("deliverable"), t("optional deliverable")],
    constraint: [t("constraint"), t("optional constraint")],
    preference: [t("preference"), t("optional preference")],
    acceptance: [t("acceptance"), t("optional acceptance")],
  }),
);

export function Coverage({ graph, onSelect }: { graph: CompiledGraph; onSelect: (node: TaskId) => void }) {
  return (
    <Page>
      <Section title={t("Requirements")}>
        <Rows>
          {graph.requirements.map(({ id, text, kind, required, nodes, criteria }) => (
            <Row
              key={id}
              icon={nodes.length > 0 ? CircleCheck : CircleDashed}
              tone={nodes.length > 0 ? "good" : "warn"}
              title={`${id}: ${text}`}
              aside={<Tag>{KINDS()[kind]?.[required ? 0 : 1]}</Tag>}
            >
              <div className={styles.links}>
                <span className="muted">{nodes.length > 0 ? t("Served by") : t("No step serves it.")}</span>
                {nodes.slice(0, NODES_NAMED).map((node) => (
                  <Button key={node} onPress={() => onSelect(node)}>
                    {node}
                  </Button>
                ))}
                {nodes.length > NODES_NAMED && (
                  <span className="muted">
                    {t("and {count} more", { count: nodes.length - NODES_NAMED })}
                  </span>
                )}
                {criteria.length > 0 && (
                  <span className="muted">
                    {t("and verified by {criteria}", { criteria: list(criteria) })}
                  </span>
                )}
              </div>
            </Row>
          ))}
        </Rows>
      </Section>
      <Section title={t("The combined result must meet")}>
        <Rows>
          {graph.criteria.map(({ id, description, check }) => (
            <Row key={id} icon={check ? ListChecks : Eye} title={`${id}: ${description}`}>
              <p className="prose muted">{check?.meaning ?? t("A reviewer judges it")}</p>
            </Row>
          ))}
        </Rows>
      </Section>
      {[
        { title: t("Every agent is told"), icon: Shield, lines: graph.constraints },
        { title: t("You are asked first"), icon: CircleHelp, lines: graph.questions },
      ].map(
        ({ title, icon, lines }) =>
          lines.length > 0 && (
            <Section key={title} title={title}>
              <Rows>
                {[...new Set(lines)].map((line) => (
                  <Row key={line} icon={icon} title={line} />
                ))}
              </Rows>
            </Section>
          ),
      )}
    </Page>
  );
}
