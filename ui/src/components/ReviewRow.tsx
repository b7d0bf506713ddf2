// One review of a change: its verdict, who gave it, and what it found.

import { CircleCheck, CircleHelp, CircleX } from "lucide-react";
import type { ReactNode } from "react";
import type { Review, Verdict } from "../api/protocol";
import { plural, t } from "../text/language";
import { FindingLine } from "./FindingLine";
import { Message } from "./Message";
import { Row } from "./Rows";
import { type Look, Tag } from "./Status";

const VERDICTS: Record<Verdict, Omit<Look, "label"> & { title: (review: string) => string }> = {
  pass: { icon: CircleCheck, tone: "good", title: (review) => t("{review} passed", { review }) },
  fail: { icon: CircleX, tone: "bad", title: (review) => t("{review} failed", { review }) },
  inconclusive: {
    icon: CircleHelp,
    tone: "warn",
    title: (review) => t("{review} gave no verdict", { review }),
  },
};

/** In plain words. The term of the trade is the row's tooltip. */
function nameOf({ lens, same_provider, name = "" }: Review): string {
  if (lens === "adversarial") return t("Search for faults");
  return lens === "cross_model" && !same_provider ? t("Review by another company's AI") : name;
}

export type Linker = (text: string, path: string | null, line?: number) => ReactNode;

export function ReviewRow({ review, fixes, link }: { review: Review; fixes: number; link: Linker }) {
  const { icon, tone, title } = VERDICTS[review.verdict];
  const detail = (
    <>
      <span className="muted">
        {fixes > 0
          ? plural(fixes, "{reviewer}, after {count} fix", "{reviewer}, after {count} fixes", {
              reviewer: review.reviewer,
            })
          : review.reviewer}
      </span>
      {review.advisory && <Tag title={t("Its objections do not send work back.")}>{t("Advice only")}</Tag>}
      {review.degraded && (
        <Tag
          tone="warn"
          title={t("The reviewer from another provider failed, so the builder's own stood in.")}
        >
          {t("Stand-in reviewer")}
        </Tag>
      )}
      {review.same_provider && (
        <Tag tone="warn" title={t("It started afresh, but comes from the same provider as the builder.")}>
          {t("Same AI company as the builder")}
        </Tag>
      )}
    </>
  );
  return (
    <Row
      icon={icon}
      tone={tone}
      title={<span title={review.name}>{title(nameOf(review))}</span>}
      detail={detail}
    >
      {review.summary && <Message text={review.summary} />}
      {review.findings.map((finding) => (
        <FindingLine key={`${finding.location} ${finding.issue}`} finding={finding}>
          {finding.location && link(finding.location, finding.path, finding.line ?? undefined)}
        </FindingLine>
      ))}
    </Row>
  );
}
