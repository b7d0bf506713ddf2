// On Windows, one button that makes WSL the sandbox.

import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Details } from "../../components/Details";
import { t } from "../../text/language";

interface Props {
  /** What would be run in the new distribution. */
  commands: string[];
  isPending: boolean;
  onAccept: () => void;
}

export function WslOffer({ commands, isPending, onAccept }: Props) {
  const accept = (
    <Button variant="primary" isPending={isPending} onPress={onAccept}>
      {t("Set up the sandbox")}
    </Button>
  );
  return (
    <Callout tone="active" title={t("Give agents a sandbox on Windows")} action={accept}>
      <p>
        {t(
          "Nodgate installs WSL, which is Microsoft's way to run Linux, and puts your agents and common tools in it. It cannot see your drives. This is a large download, and Windows may ask for your permission and a restart.",
        )}
      </p>
      <Details label={t("What is run there")}>
        <pre className="prose">{commands.join("\n")}</pre>
      </Details>
    </Callout>
  );
}
