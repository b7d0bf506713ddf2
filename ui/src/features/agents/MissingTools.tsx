// What this computer lacks, each with the way to its installer.

import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { Prerequisite } from "../../api/protocol";
import { openAddress } from "../../api/shell";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Message } from "../../components/Message";
import { t } from "../../text/language";

export function MissingTools({ tools }: { tools: Prerequisite[] }) {
  return tools.filter(({ ready }) => !ready).map((tool) => <Missing key={tool.name} {...tool} />);
}

function Missing({ name, required, detail, download }: Prerequisite) {
  const open = useMutation({ mutationFn: openAddress });
  const action = download && (
    <Button icon={Download} onPress={() => open.mutate(download)}>
      {required ? t("Get {name}", { name }) : t("How to install")}
    </Button>
  );
  return (
    <Callout tone="warn" title={required ? t("{name} is missing", { name }) : name} action={action}>
      <Message text={detail} />
      {open.isError && (
        <p className="prose muted">
          {t("No browser opened. The address is {address}", { address: download ?? "" })}
        </p>
      )}
    </Callout>
  );
}
