// The runners on a consent sheet, each with what it receives.

import { Server } from "lucide-react";
import type { SheetRunner } from "../../api/protocol";
import { Checkbox } from "../../components/Fields";
import { Lines } from "../../components/Lines";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { t } from "../../text/language";

interface Props {
  runners: SheetRunner[];
  /** Those that get withheld files, while the sheet is open. */
  ticked?: string[];
  onTick?: (id: string, on: boolean) => void;
}

export function SheetRunners({ runners, ticked, onTick }: Props) {
  if (runners.length === 0) return null;
  return (
    <Section title={t("Where it runs")}>
      <Rows>
        {runners.map(({ id, place, terms, withheld }) => (
          <Row key={id} icon={Server} title={id} detail={<span className="muted">{place}</span>}>
            <div className="muted">
              <Lines lines={terms} />
            </div>
            {ticked && withheld !== null && (
              <Checkbox isSelected={ticked.includes(id)} onChange={(on) => onTick?.(id, on)}>
                {t("Give its checks what is left out, too. Otherwise such checks run on this computer")}
              </Checkbox>
            )}
          </Row>
        ))}
      </Rows>
    </Section>
  );
}
