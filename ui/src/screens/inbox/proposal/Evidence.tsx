// What is known about a change beyond its author's word. What is missing is said to be missing.

import { Coins, EyeOff, Layers, ShieldOff, TriangleAlert } from "lucide-react";
import type { Item, Proposal, RiskFlag, Usage } from "../../../api/protocol";
import { Details } from "../../../components/Details";
import { type Linker, ReviewRow } from "../../../components/ReviewRow";
import { Row, Rows } from "../../../components/Rows";
import { TextLink } from "../../../components/TextLink";
import { PathWell } from "../../../components/Well";
import { go } from "../../../state/navigation";
import { costOf, dateAndTime, list, taskNumber } from "../../../text/format";
import { plural, t } from "../../../text/language";
import type { Spot } from "../diff/Changes";
import { Checks } from "./Checks";
import { CommitMessage } from "./CommitMessage";

/** More paths than this go behind a click. */
const PATHS_IN_LINE = 3;

interface Props {
  item: Item;
  proposal: Proposal;
  onShow: (spot: Spot) => void;
}

export function Evidence({ item, proposal, onShow }: Props) {
  const { checks, reviews, flags, builds_on, fixes, files, waiver, usage } = proposal;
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
      {checks.length === 0 && proposal.step_checks.length > 0 && (
        <>
          <Row icon={TriangleAlert} tone="warn" title={t("Checked only step by step")}>
            <p className="muted">{t("These checks ran on its steps. None ran on all of them together.")}</p>
          </Row>
          <Checks checks={proposal.step_checks} />
        </>
      )}
      {checks.length === 0 && proposal.step_checks.length === 0 && files.length > 0 && (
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

function Flag({ flag: { kind, message, paths }, link }: { flag: RiskFlag; link: Linker }) {
  const areFiles = !["tests_lost", "unexpected_look", "page_errors"].includes(kind);
  const inLine = paths.length <= PATHS_IN_LINE;
  return (
    <Row
      icon={TriangleAlert}
      tone="warn"
      title={t("Look closely: {message}", { message })}
      detail={inLine && paths.map((path) => link(path, path))}
    >
      {!inLine && (
        <Details label={areFiles ? plural(paths.length, "{count} file", "{count} files") : t("Details")}>
          <PathWell label={areFiles ? t("Files to look at") : message} paths={paths} />
        </Details>
      )}
    </Row>
  );
}
