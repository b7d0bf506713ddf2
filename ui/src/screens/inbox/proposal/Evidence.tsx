// What is known about a change beyond its author's word. What is missing is said to be missing.

import {
  CircleCheck,
  CircleHelp,
  CircleX,
  Coins,
  EyeOff,
  Layers,
  ShieldOff,
  Target,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Item, Lens, Proposal, Review, RiskFlag, Usage, Verdict } from "../../../api/protocol";
import { go } from "../../../app/navigation";
import { Details } from "../../../components/Details";
import { Message } from "../../../components/Message";
import { Row, Rows } from "../../../components/Rows";
import { type Look, Tag } from "../../../components/Status";
import { TextLink } from "../../../components/TextLink";
import { PathWell } from "../../../components/Well";
import { costOf, dateAndTime, list, taskNumber } from "../../../text/format";
import { plural, t, worded } from "../../../text/language";
import type { Spot } from "../diff/Changes";
import { Checks } from "./Checks";
import { CommitMessage } from "./CommitMessage";
import { FindingLine } from "./FindingLine";

const VERDICTS: Record<Verdict, Omit<Look, "label"> & { title: (review: string) => string }> = {
  pass: { icon: CircleCheck, tone: "good", title: (review) => t("{review} passed", { review }) },
  fail: { icon: CircleX, tone: "bad", title: (review) => t("{review} failed", { review }) },
  inconclusive: {
    icon: CircleHelp,
    tone: "warn",
    title: (review) => t("{review} gave no verdict", { review }),
  },
};

const PASSES: Record<Lens, string> = worded(() => ({
  primary: t("Review"),
  second_opinion: t("Second review"),
  adversarial: t("Adversarial review"),
  cross_model: t("Cross-model review"),
  alignment: t("Alignment review"),
}));

/** No other model had a part in a cross-model pass that the builder's provider took. */
function passName(review: Review): string {
  return review.lens === "cross_model" && review.same_provider ? t("Further review") : PASSES[review.lens];
}

type Linker = (text: string, path: string | null, line?: number) => ReactNode;

/** More paths than this go behind a click. */
const PATHS_IN_LINE = 3;

interface Props {
  item: Item;
  proposal: Proposal;
  onShow: (spot: Spot) => void;
}

export function Evidence({ item, proposal, onShow }: Props) {
  const { checks, reviews, flags, done_when, done_evidence, builds_on, fixes, files, waiver, usage } =
    proposal;
  // A flaky landing has its own button for this, which lands the change too.
  const recheckable = proposal.state.type === "open" && proposal.state.obstacle?.code !== "flaky";
  /** Leads to a place in the diff, if the change has that place. */
  const link: Linker = (text, path, line) =>
    path !== null && files.some((file) => file.path === path) ? (
      <TextLink key={path} onPress={() => onShow({ path, line })}>
        {text}
      </TextLink>
    ) : (
      <span key={text} className="muted">
        {text}
      </span>
    );
  return (
    <Rows>
      {waiver && (
        <Row
          icon={ShieldOff}
          tone="bad"
          title={t("Not verified")}
          detail={
            <span className="muted">
              {t("You let it through on {date}", { date: dateAndTime(waiver.at) })}
            </span>
          }
        >
          <p className="prose">{waiver.overruled}</p>
          <p className="prose muted">{t("Your reason: {reason}", { reason: waiver.reason })}</p>
        </Row>
      )}
      {checks.length === 0 && files.length > 0 && (
        <Row icon={TriangleAlert} tone="warn" title={t("Unchecked")}>
          <p className="muted">{t("No check command ran, so nothing has tested this change.")}</p>
        </Row>
      )}
      {proposal.hooks_skipped && (
        <Row icon={ShieldOff} tone="warn" title={t("Landed without your commit hooks")}>
          <p className="muted">{t("You chose that, and the commit records it.")}</p>
        </Row>
      )}
      <Checks checks={checks} undecided={recheckable ? item.id : undefined} />
      {reviews.length === 0 && <Row icon={TriangleAlert} tone="warn" title={t("Not reviewed")} />}
      {reviews.map((review) => (
        <ReviewRow key={review.lens} review={review} fixes={fixes} link={link} />
      ))}
      {flags.map((flag) => (
        <Flag key={flag.message} flag={flag} link={link} />
      ))}
      {proposal.ignored.length > 0 && <Ignored paths={proposal.ignored} />}
      {done_when && (
        <Row icon={Target} title={t("Done when:")} detail={<span className="prose">{done_when}</span>}>
          {done_evidence && (
            <Message muted text={t("The builder says: {done_evidence}", { done_evidence })} />
          )}
        </Row>
      )}
      {builds_on.length > 0 && (
        <Row
          icon={Layers}
          tone="active"
          title={plural(
            builds_on.length,
            "Builds on {count} change that you have not approved",
            "Builds on {count} changes that you have not approved",
          )}
        >
          {builds_on.map(({ item, task, title }) => (
            <TextLink key={item} onPress={() => go({ screen: "inbox", item })}>
              {t("Task {task}: {title}", { task: taskNumber(task), title })}
            </TextLink>
          ))}
        </Row>
      )}
      {proposal.message && files.length > 0 && <CommitMessage item={item} proposal={proposal} />}
      {usage && <Cost usage={usage} />}
    </Rows>
  );
}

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
      {review.advisory && <Tag title={t("Its objections do not send work back.")}>{t("Advisory")}</Tag>}
      {review.degraded && (
        <Tag
          tone="warn"
          title={t("The reviewer from another provider failed, so the builder's own stood in.")}
        >
          {t("Degraded")}
        </Tag>
      )}
      {review.same_provider && (
        <Tag tone="warn" title={t("It started afresh, but comes from the same provider as the builder.")}>
          {t("Same provider")}
        </Tag>
      )}
    </>
  );
  return (
    <Row icon={icon} tone={tone} title={title(passName(review))} detail={detail}>
      {review.summary && <Message text={review.summary} />}
      {review.findings.map((finding) => (
        <FindingLine key={`${finding.location} ${finding.issue}`} finding={finding}>
          {finding.location && link(finding.location, finding.path, finding.line ?? undefined)}
        </FindingLine>
      ))}
    </Row>
  );
}

function Cost({ usage }: { usage: Usage }) {
  return <Row icon={Coins} title={t("Cost")} detail={<span className="muted">{costOf(usage)}</span>} />;
}

function Ignored({ paths }: { paths: string[] }) {
  const inLine = paths.length <= PATHS_IN_LINE;
  return (
    <Row
      icon={EyeOff}
      tone="warn"
      title={t("Not part of the change")}
      detail={inLine && <span className="muted">{list(paths)}</span>}
    >
      <p className="muted">
        {t("The builder made these, but the project tells git to ignore them, so they do not land.")}
      </p>
      {!inLine && (
        <Details label={plural(paths.length, "{count} file", "{count} files")}>
          <PathWell label={t("Not part of the change")} paths={paths} />
        </Details>
      )}
    </Row>
  );
}

function Flag({ flag: { message, paths }, link }: { flag: RiskFlag; link: Linker }) {
  const inLine = paths.length <= PATHS_IN_LINE;
  return (
    <Row
      icon={TriangleAlert}
      tone="warn"
      title={t("Look closely: {message}", { message })}
      detail={inLine && paths.map((path) => link(path, path))}
    >
      {!inLine && (
        <Details label={plural(paths.length, "{count} file", "{count} files")}>
          <PathWell label={t("Files to look at")} paths={paths} />
        </Details>
      )}
    </Row>
  );
}
