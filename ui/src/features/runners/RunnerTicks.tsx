// Choosing the runners that share a run. With none ticked it runs in this computer's sandbox.

import { useQuery } from "@tanstack/react-query";
import { read } from "../../api/cache";
import { Checkbox } from "../../components/Fields";
import { Section } from "../../components/Screen";
import { t } from "../../text/language";

/** In place of a runner's id. No ids at all would mean the person's default. */
export const LOCAL = "local";

export function RunnerTicks({ chosen, onChange }: { chosen: string[]; onChange: (ids: string[]) => void }) {
  const runners = useQuery(read("runner/list", {})).data?.runners ?? [];
  if (runners.length === 0) return null;
  const usual = runners.filter((runner) => runner.is_default).map(({ config }) => config.id);
  const ticked = chosen.length === 0 ? usual : chosen.filter((id) => id !== LOCAL);
  const tick = (id: string, on: boolean) => {
    const ids = [...ticked.filter((other) => other !== id), ...(on ? [id] : [])];
    onChange(ids.length === 0 && usual.length > 0 ? [LOCAL] : ids);
  };
  return (
    <Section title={t("Where it runs")}>
      {runners.map(({ config: { id }, place }) => (
        <Checkbox key={id} isSelected={ticked.includes(id)} onChange={(on) => tick(id, on)}>
          {id} <span className="muted">{place}</span>
        </Checkbox>
      ))}
      <p className="muted small">{t("With none ticked, it runs in this computer's sandbox.")}</p>
    </Section>
  );
}
