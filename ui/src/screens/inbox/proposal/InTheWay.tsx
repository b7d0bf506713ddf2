// A change that would overwrite files which git ignores. Saving them is no way on, so they are moved aside.

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { read, useCall } from "../../../api/cache";
import type { ItemId } from "../../../api/protocol";
import { Button } from "../../../components/Button";
import { Callout } from "../../../components/Callout";
import { firstFew } from "../../../text/format";
import { plural, t } from "../../../text/language";

interface Props {
  item: ItemId;
  onCleared: () => void;
  /** Shown where none of the files in the way is ignored. */
  children: ReactNode;
}

export function InTheWay({ item, onCleared, children }: Props) {
  const paths = useQuery({ ...read("proposal/in_the_way", { item }), gcTime: 0 });
  const clear = useCall("proposal/clear_way", () => onCleared());
  if (paths.isPending) return null;
  if (!paths.data?.length) return children;
  const action = (
    <Button isPending={clear.isPending} onPress={() => clear.mutate({ item })}>
      {plural(
        paths.data.length,
        "Move {count} file aside and approve",
        "Move {count} files aside and approve",
      )}
    </Button>
  );
  return (
    <Callout tone="bad" title={t("It did not land")} action={action}>
      <p>
        {t("It would overwrite {files}, of which no history is kept.", { files: firstFew(paths.data, 8) })}
      </p>
      <p className="muted">
        {clear.error?.message ??
          t("Yours are kept in a new folder of the project, whose name starts with “moved-aside”.")}
      </p>
    </Callout>
  );
}
