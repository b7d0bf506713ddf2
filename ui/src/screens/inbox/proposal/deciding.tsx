// The foot of a proposal that waits for a decision.

import { useState } from "react";
import { isShown, useCall } from "../../../api/cache";
import type { Item, ItemId, Proposal, ProposalRef } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { list } from "../../../text/format";
import { plural, t } from "../../../text/language";
import { announce, useDecision, whatLanded } from "../decision";
import { useOrigin, useOtherBranch } from "../ItemPane";
import {
  clearRequest,
  commitChoices,
  draftKey,
  readReview,
  setMessage,
  setNote,
  useReview,
  written,
} from "../review";
import { Obstacle } from "./Obstacle";
import { Request } from "./Request";
import { Serving, TryIt } from "./TryIt";

export function useDeciding(item: Item, proposal: Proposal, onDecided: (items: ItemId[]) => void) {
  const { state, title, builds_on: parents } = proposal;
  const revisable = !proposal.combined;
  const draft = draftKey(item);
  const comments = useReview(draft, (draft) => written(draft).length);
  const noted = useReview(draft, ({ note }) => note.trim() !== "");
  const branch = useOtherBranch(item);
  const [asking, setAsking] = useState(false);

  const draftOf = ({ task }: ProposalRef) => draftKey({ ...item, task });
  const together = [...parents.map((parent) => parent.item), item.id];
  const approved =
    parents.length > 0
      ? plural(
          parents.length,
          "Approved “{title}” and {count} other change.",
          "Approved “{title}” and {count} other changes.",
          { title },
        )
      : t("Approved “{title}”.", { title });
  const onTurnedDown = () => onDecided([item.id, ...proposal.withdraws]);
  const decision = useDecision(item.id, onTurnedDown, {
    yes: () => {
      for (const key of [draft, ...parents.map(draftOf)]) setMessage(key, undefined);
      const where = branch
        ? ` ${t("It is on {branch}, not on the branch that you are on.", { branch })}`
        : "";
      announce({ text: approved + where, items: together });
    },
    // Where nothing has changed, the change's own page says what is in the way.
    refused: () =>
      void whatLanded(together).then(
        (outcome) => (outcome.withdrawn || outcome.items.length > 0) && announce(outcome),
        isShown,
      ),
    no: () => announce({ text: t("Rejected “{title}”.", { title }), items: [item.id] }),
  });
  const revise = useCall("item/revise", () => {
    clearRequest(draft);
    announce({
      text: t("Sent “{title}” back. Its next version will come to the Inbox.", { title }),
      items: [],
      sentBack: item,
    });
  });

  if (asking && state.type === "open") {
    const send = () => {
      const typed = readReview(draft);
      revise.mutate(
        { item: item.id, note: typed.note, comments: written(typed) },
        { onSuccess: onTurnedDown },
      );
    };
    const close = () => setAsking(false);
    return {
      error: revise.error,
      notice: <Request draft={draft} onSend={send} onClose={close} />,
      note: t("It goes back to {builder}, and is checked and reviewed again.", { builder: proposal.builder }),
      actions: (
        <>
          <Button onPress={close}>{t("Not now")}</Button>
          <Button
            variant="primary"
            isDisabled={!noted && comments === 0}
            isPending={revise.isPending}
            onPress={send}
          >
            {t("Send")}
          </Button>
        </>
      ),
    };
  }

  // A change that this one builds on goes first and by itself, if the person has edited its message.
  const approvals = (skipHooks: boolean) => () => [
    ...parents
      .map((parent) => ({ item: parent.item, with_parents: true, commit: commitChoices(draftOf(parent)) }))
      .filter(({ commit }) => commit.message !== null),
    { with_parents: parents.length > 0, commit: commitChoices(draft, skipHooks) },
  ];
  const approve = decision.approve(approvals(false), () => onDecided(together));
  const withoutHooks = decision.approve(approvals(true), () => onDecided(together));
  const tellBuilder = (words: string) => {
    const { note } = readReview(draft);
    if (!note.includes(words)) setNote(draft, `${note.trimEnd()}\n\n${words}`.trimStart());
    setAsking(true);
  };
  const landing = approve.isPending || state.type === "landing";
  const obstacle = state.type === "open" && !landing && state.obstacle;
  const unsent = [
    comments > 0 && plural(comments, "{count} comment", "{count} comments"),
    noted && t("a note"),
  ].filter((part) => part !== false);
  const note = [
    landing && t("Landing…"),
    unsent.length > 0 && t("Not sent yet: {unsent}.", { unsent: list(unsent) }),
    proposal.by_pull_request && t("Approving sends it to your team as a pull request."),
    branch && t("It lands on {branch}, not on the branch that you are on.", { branch }),
    parents.length > 0 && t("What it builds on lands first."),
  ].find(Boolean);
  return {
    // The obstacle says the same as the refusal, and outlasts it.
    error: obstacle && decision.error?.message === obstacle.message ? null : decision.error,
    notice: (
      <>
        {obstacle && (
          <Obstacle
            of="land"
            item={item.id}
            failure={obstacle}
            draft={draft}
            proposed={proposal.message}
            onRetry={approve.onPress}
            onSkipHooks={withoutHooks.onPress}
            onTellBuilder={revisable ? () => tellBuilder(obstacle.message) : undefined}
          />
        )}
        <Stopped item={item} />
        <Serving item={item.id} draft={revisable ? draft : undefined} />
      </>
    ),
    note,
    actions: (
      <>
        <Button shortcut="r" {...decision.reject} isDisabled={landing}>
          {t("Reject")}
        </Button>
        {revisable && (
          <Button shortcut="c" isDisabled={landing} onPress={() => setAsking(true)}>
            {t("Ask for changes")}
          </Button>
        )}
        {proposal.files.length > 0 && <TryIt item={item} isDisabled={landing} />}
        <Button variant="primary" shortcut="a" {...approve} isPending={landing}>
          {[t("Approve"), t("Approve both")][parents.length] ??
            t("Approve all {count}", { count: together.length })}
        </Button>
      </>
    ),
  };
}

function Stopped({ item }: { item: Item }) {
  const { run } = useOrigin(item);
  const resume = useCall("run/resume");
  const action = (
    <Button isPending={resume.isPending} onPress={() => item.run && resume.mutate({ run: item.run })}>
      {t("Resume")}
    </Button>
  );
  return (
    run?.stopped && (
      <Callout tone="plain" title={t("The run is stopped")} action={action}>
        {resume.error?.message ?? t("Nothing lands until you resume it.")}
      </Callout>
    )
  );
}
