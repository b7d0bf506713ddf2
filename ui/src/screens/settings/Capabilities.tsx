// What each agent can do and is good at, which decides the work that it gets.

import { useQuery } from "@tanstack/react-query";
import { Gauge } from "lucide-react";
import { useState } from "react";
import { Label, Slider, SliderOutput, SliderThumb, SliderTrack } from "react-aria-components";
import { read, useCall } from "../../api/cache";
import type { Capabilities as Abilities, ProfileView, ProjectId } from "../../api/protocol";
import { AmountField } from "../../components/AmountField";
import { Button } from "../../components/Button";
import { Details } from "../../components/Details";
import { Checkbox, TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Row, Rows } from "../../components/Rows";
import { Section } from "../../components/Screen";
import { Tag } from "../../components/Status";
import { useDraft } from "../../state/drafts";
import { t, worded } from "../../text/language";
import { trackRecord } from "../../text/trackRecord";
import styles from "./Capabilities.module.css";
import { useImport } from "./ImportWorkers";

const SKILLS = worded(() => ({
  code_implementation: t("Writing code"),
  debugging: t("Finding faults"),
  frontend_visual: t("Visual work"),
  documentation: t("Documentation"),
  architecture: t("Architecture"),
  long_context: t("Reading a lot"),
  test_generation: t("Writing tests"),
}));
const LISTS = worded(() => ({ tools: t("Tools"), modalities: t("Kinds of input") }));
const WORDS = worded(() => ({
  write_isolation: t("Write isolation"),
  provider_protocol: t("Protocol"),
  privacy_zone: t("Privacy zone"),
}));
const SWITCHES = worded(() => ({
  network: t("Can use the web"),
  structured_output: t("Gives structured answers"),
  persistent_session: t("Keeps a conversation"),
}));

const keysOf = <T extends object>(names: T) => Object.keys(names) as (keyof T & string)[];

export function Capabilities({ project }: { project: ProjectId }) {
  const { data, error } = useQuery(read("profile/list", { project }));
  const [editing, edit] = useState<ProfileView>();
  const importing = useImport(project);
  if (data?.length === 0) return null;
  return (
    <Section title={t("Who gets which work")} aside={importing.button}>
      {importing.outcome}
      {error && <RefusedInline error={error} />}
      <Rows>
        {data?.map((view) => (
          <Row
            key={view.worker.id}
            icon={Gauge}
            title={view.worker.name}
            detail={!view.profile.enabled && <Tag>{t("Gets no work")}</Tag>}
            aside={
              <Button
                aria-label={t("Capabilities of {name}", { name: view.worker.name })}
                onPress={() => edit(view)}
              >
                {t("Capabilities…")}
              </Button>
            }
          >
            <p className="muted">{trackRecord(view.record)}</p>
          </Row>
        ))}
      </Rows>
      <p className="muted small">
        {t(
          "Your plan's tasks go to your first choice. In a plan from an agent, each step goes to the agent that suits it best, going by its skills, results, cost and speed.",
        )}
      </p>
      {editing && <Editor view={editing} onClose={() => edit(undefined)} />}
    </Section>
  );
}

function Editor({
  view: { worker, profile: saved, edited },
  onClose,
}: {
  view: ProfileView;
  onClose: () => void;
}) {
  const draft = useDraft(`profile ${worker.id}`, saved);
  const profile = draft.value;
  const save = useCall("profile/save", () => [draft.clear(), onClose()]);
  const has = profile.capabilities;
  const set = (change: Partial<Abilities>) => draft.change({ capabilities: { ...has, ...change } });
  const patches = has.tools.includes("patch");
  return (
    <FormDialog
      label={t("Capabilities of {name}", { name: worker.name })}
      submit={t("Save")}
      draft={draft}
      isPending={save.isPending}
      onSubmit={() => save.mutate({ worker: worker.id, profile })}
      onClose={onClose}
    >
      <div className={styles.switches}>
        <Checkbox isSelected={profile.enabled} onChange={(enabled) => draft.change({ enabled })}>
          {t("Gets work")}
        </Checkbox>
        <Checkbox
          isSelected={patches}
          onChange={(on) =>
            set({ tools: on ? [...has.tools, "patch"] : has.tools.filter((tool) => tool !== "patch") })
          }
        >
          {t("May change files")}
        </Checkbox>
      </div>
      <div>
        <Level label={t("Your preference")} least={-1} {...draft.field("preference_bias")} />
        {keysOf(SKILLS()).map((skill) => (
          <Level
            key={skill}
            label={SKILLS()[skill]}
            least={0}
            value={has.soft[skill] ?? 0}
            onChange={(level) => set({ soft: { ...has.soft, [skill]: level } })}
          />
        ))}
      </div>
      <Details label={t("What a step can demand")}>
        <div className={styles.demands}>
          {keysOf(LISTS()).map((name) => (
            <TextField
              key={name + patches}
              code
              label={LISTS()[name]}
              defaultValue={has[name].join(", ")}
              onChange={(text) => set({ [name]: text.split(/[\s,]+/).filter(Boolean) })}
            />
          ))}
          {keysOf(WORDS()).map((name) => (
            <TextField
              key={name}
              code
              label={WORDS()[name]}
              value={has[name]}
              onChange={(text) => set({ [name]: text.trim() })}
            />
          ))}
          <AmountField
            label={t("Context, in tokens")}
            value={has.context_tokens}
            onChange={(tokens) => set({ context_tokens: tokens ?? 0 })}
          />
          {keysOf(SWITCHES()).map((name) => (
            <Checkbox key={name} isSelected={has[name]} onChange={(on) => set({ [name]: on })}>
              {SWITCHES()[name]}
            </Checkbox>
          ))}
        </div>
      </Details>
      {edited && (
        <div>
          <Button onPress={() => save.mutate({ worker: worker.id, profile: null })}>
            {t("Go back to the defaults")}
          </Button>
        </div>
      )}
      {save.error && <RefusedInline error={save.error} />}
    </FormDialog>
  );
}

function Level({
  label,
  least,
  value,
  onChange,
}: {
  label: string;
  least: number;
  value: number;
  onChange: (value: number) => void;
}) {
  return (
    <Slider
      className={styles.level}
      minValue={least}
      maxValue={1}
      step={0.05}
      formatOptions={{ minimumFractionDigits: 2 }}
      value={value}
      onChange={onChange}
    >
      <Label>{label}</Label>
      <SliderTrack className={styles.track}>
        <SliderThumb className={styles.thumb} />
      </SliderTrack>
      <SliderOutput className={styles.output} />
    </Slider>
  );
}
