// How a change's pull request stands, and the button that merges it.

import { CircleCheck, CircleDashed, CircleX, GitPullRequest } from "lucide-react";
import { lastError, useCall } from "../../../api/cache";
import type { Item } from "../../../api/protocol";
import { openAddress } from "../../../api/shell";
import { Button } from "../../../components/Button";
import { RefusedInline } from "../../../components/Refused";
import { Row, Rows } from "../../../components/Rows";
import { TextLink } from "../../../components/TextLink";
import { t } from "../../../text/language";
import { useOrigin } from "../ItemPane";

const GOOD = { icon: CircleCheck, tone: "good" } as const;
const BAD = { icon: CircleX, tone: "bad" } as const;

export function PullRequestStatus({ item }: { item: Item }) {
  const { run, task } = useOrigin(item);
  const refresh = useCall("pull/refresh");
  const merge = useCall("pull/merge");
  if (!run || !task?.pull_request) return null;
  const { number, address, head, checks, reviews } = task.pull_request;
  const error = lastError(refresh, merge);
  const buttons = (
    <>
      <Button variant="quiet" isPending={refresh.isPending} onPress={() => refresh.mutate({ run: run.id })}>
        {t("Look again")}
      </Button>
      <Button isPending={merge.isPending} onPress={() => merge.mutate({ run: run.id, task: task.id, head })}>
        {t("Merge it")}
      </Button>
    </>
  );
  return (
    <>
      <Rows>
        <Row
          icon={GitPullRequest}
          tone="active"
          title={t("Approved, and waits to be merged")}
          detail={
            <TextLink onPress={() => void openAddress(address)}>
              {t("Pull request {number}", { number })}
            </TextLink>
          }
          aside={buttons}
        />
        {checks.map(({ name, passed }) =>
          passed === null ? (
            <Row key={name} icon={CircleDashed} title={t("{name} is running on the site", { name })} />
          ) : passed ? (
            <Row key={name} {...GOOD} title={t("{name} passed on the site", { name })} />
          ) : (
            <Row key={name} {...BAD} title={t("{name} failed on the site", { name })} />
          ),
        )}
        {reviews.map(({ author: name, approves }) => (
          <Row
            key={name}
            {...(approves ? GOOD : BAD)}
            title={approves ? t("{name} approved it", { name }) : t("{name} asks for changes", { name })}
          />
        ))}
      </Rows>
      {error && <RefusedInline error={error} />}
    </>
  );
}
