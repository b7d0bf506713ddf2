// A change or a report for the person to judge: what it is, the evidence, and only then the thing itself.

import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import { call } from "../../../api/cache";
import type { Item, Proposal } from "../../../api/protocol";
import { saveAs } from "../../../api/shell";
import { Button } from "../../../components/Button";
import { deferred } from "../../../components/deferred";
import { useKey } from "../../../components/keys";
import { WithCode } from "../../../components/Message";
import { AlsoGive } from "../../../features/tasks/AlsoGive";
import { SinceLast } from "../../../features/tasks/SinceLast";
import { Verification } from "../../../features/tasks/Verification";
import { wordsIn } from "../../../state/discarded";
import { t } from "../../../text/language";
import { announce } from "../decision";
import { Changes, type Spot } from "../diff/Changes";
import { LineEditor } from "../diff/LineEditor";
import { Headline, ItemPane, type ItemProps, Unsent, useOrigin } from "../ItemPane";
import { Proof } from "../proof/Proof";
import { draftKey, useReview } from "../review";
import { useAfterwards } from "./afterwards";
import { useDeciding } from "./deciding";
import { Evidence } from "./Evidence";
import { Outcome } from "./Outcome";
import styles from "./ProposalView.module.css";
import { OwnEdits, TakeOver } from "./TakeOver";
import { Versions } from "./Versions";

const Markdown = deferred(async () => (await import("../../../components/Markdown")).default);

export function ProposalView({ item, proposal, onDecided }: ItemProps & { proposal: Proposal }) {
  const [scroller, setScroller] = useState<HTMLDivElement | null>(null);
  const { run, task } = useOrigin(item);
  const editable = item.open && proposal.files.length > 0 && !proposal.combined;
  const [evidence, setEvidence] = useState<HTMLDivElement | null>(null);
  const [spot, setSpot] = useState<Spot>();
  const deciding = useDeciding(item, proposal, onDecided);
  const afterwards = useAfterwards(item, proposal);
  // As in a mail client, the change is read without leaving the list.
  const turn = (pages: number) => scroller?.scrollBy({ top: pages * 0.8 * scroller.clientHeight });
  useKey("PageDown", () => turn(1));
  useKey("PageUp", () => turn(-1));
  const unsent = useReview(draftKey(item), ({ note, comments }) => wordsIn([note, comments]));
  const undecided = proposal.state.type === "open" || proposal.state.type === "landing";
  return (
    <ItemPane
      item={item}
      tools={<Save item={item} proposal={proposal} />}
      {...(undecided ? deciding : afterwards)}
    >
      <div ref={setScroller} className={styles.scroller}>
        <div ref={setEvidence} className={styles.evidence}>
          <Outcome item={item} proposal={proposal} />
          {editable && <OwnEdits item={item} />}
          {editable && <LineEditor item={item} onEdited={() => scroller?.scrollTo({ top: 0 })} />}
          <Headline title={proposal.title}>
            {proposal.state.type !== "reviewed" && (
              <p className="prose">
                <WithCode text={proposal.summary} /> <span className="muted">— {proposal.builder}</span>
              </p>
            )}
          </Headline>
          <SinceLast item={item} />
          {proposal.state.type === "landed" && <Unsent text={unsent} />}
          {proposal.alternatives.length > 0 ? (
            <Versions item={item} proposal={proposal} onShow={setSpot} />
          ) : (
            <>
              <Proof item={item} proposal={proposal} />
              <Evidence item={item} proposal={proposal} onShow={setSpot} />
            </>
          )}
          {item.run && task?.item === item.id && <Verification run={item.run} task={task} />}
          {editable && (
            <div className={styles.ways}>
              <TakeOver item={item} />
              <AlsoGive run={run} task={task} />
            </div>
          )}
          {proposal.report !== null && (
            <section aria-label={t("Report")} className={styles.report}>
              <Markdown text={proposal.report} />
            </section>
          )}
        </div>
        {scroller && evidence && proposal.files.length > 0 && (
          <Changes
            item={item}
            proposal={proposal}
            revisable={!proposal.combined}
            spot={spot}
            scroller={scroller}
            above={evidence}
          />
        )}
      </div>
    </ItemPane>
  );
}

function Save({ item, proposal }: { item: Item; proposal: Proposal }) {
  const [label, extension] =
    proposal.files.length > 0 ? [t("Save as a file"), "patch"] : [t("Save report"), "md"];
  const save = useMutation({
    mutationFn: () =>
      saveAs(`task-${proposal.task.replace(/[^\p{L}\p{N}.]+/gu, "-")}.${extension}`, async (to) => {
        await call("proposal/save", { item: item.id, to });
        announce({ text: t("Saved as {path}", { path: to }), items: [] });
      }),
    onError: ({ message }) => announce({ text: t("Not saved. {message}", { message }), items: [] }),
  });
  return (
    <Button variant="quiet" icon={Download} isPending={save.isPending} onPress={() => save.mutate()}>
      {label}
    </Button>
  );
}
