// Above a change that has earlier versions: which one it is, what was asked of it, and what it no longer touches.

import type { Item } from "../../api/protocol";
import { Callout } from "../../components/Callout";
import { Message } from "../../components/Message";
import { firstFew } from "../../text/format";
import { plural, t } from "../../text/language";
import { useConversation } from "./Conversation";

const FILES_NAMED = 8;

export function SinceLast({ item }: { item: Item }) {
  const versions = useConversation(item.run, item.task)?.versions ?? [];
  const at = versions.findIndex((version) => version.item === item.id);
  const [earlier, version] = [versions[at - 1], versions[at]];
  if (!earlier || !version) return null;
  const { number, asked, dropped } = version;
  return (
    <Callout
      tone="active"
      title={
        asked.length > 0 ? t("Version {number}. You asked:", { number }) : t("Version {number}", { number })
      }
    >
      <Message
        text={asked.join("\n").trim() || t("The last version: {standing}", { standing: earlier.standing })}
      />
      {dropped.length > 0 && (
        <p className="muted">
          {plural(
            dropped.length,
            "Unlike the last version, it leaves {count} file alone: {files}.",
            "Unlike the last version, it leaves {count} files alone: {files}.",
            { files: firstFew(dropped, FILES_NAMED) },
          )}
        </p>
      )}
    </Callout>
  );
}
