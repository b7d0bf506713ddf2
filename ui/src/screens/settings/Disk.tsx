// What Nodgate keeps on disk for all projects, and the way to free what is no longer needed.

import { useQuery } from "@tanstack/react-query";
import { Archive, FolderCog, ScrollText } from "lucide-react";
import { cache, read, useCall } from "../../api/cache";
import { Button } from "../../components/Button";
import { Loaded, RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { size } from "../../text/format";
import { t, worded } from "../../text/language";

const diskUse = read("disk/read", {});

const PARTS = worded(
  () =>
    [
      {
        key: "workspaces",
        icon: FolderCog,
        title: t("Private copies"),
        detail: t("Where agents work and checks run"),
      },
      { key: "logs", icon: ScrollText, title: t("Logs"), detail: t("Transcripts and the output of checks") },
      { key: "records", icon: Archive, title: t("Changes and decisions"), detail: t("Always kept") },
    ] as const,
);

export function Disk() {
  // Measuring walks every workspace, so it is not repeated at every change of focus.
  const disk = useQuery({ ...diskUse, refetchOnWindowFocus: false });
  const free = useCall("disk/free", (left) => cache.setQueryData(diskUse.queryKey, left));
  const freeable = disk.data?.freeable;
  const button = freeable !== undefined && (
    <Button isDisabled={freeable === 0} isPending={free.isPending} onPress={() => free.mutate({})}>
      {freeable === 0 ? t("Nothing to free") : t("Free {size}", { size: size(freeable) })}
    </Button>
  );
  return (
    <Section title={t("Disk use")} aside={button}>
      <Loaded query={disk}>
        {(use) => (
          <Rows>
            {PARTS().map(({ key, icon, title, detail }) => (
              <Row
                key={key}
                icon={icon}
                title={title}
                detail={<span className="muted">{detail}</span>}
                aside={size(use[key])}
              />
            ))}
          </Rows>
        )}
      </Loaded>
      <p className="muted small">
        {t(
          "For all projects. Freeing removes idle copies and the logs of runs that are over, never work that has not landed.",
        )}
      </p>
      {free.error && <RefusedInline error={free.error} />}
    </Section>
  );
}
