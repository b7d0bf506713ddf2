// An agent's settings, and its key. The key goes to the daemon once, and never comes back.

import { Box, ChevronDown, LoaderCircle } from "lucide-react";
import { useState } from "react";
import { MenuTrigger } from "react-aria-components";
import { lastError, useCall } from "../../api/cache";
import type { ApiProtocol, Prices, Role, WorkerSettings } from "../../api/protocol";
import { openAddress } from "../../api/shell";
import { AmountField } from "../../components/AmountField";
import { Button } from "../../components/Button";
import { Details } from "../../components/Details";
import { Checkbox, Choice, FieldRow, FieldStack, TextField } from "../../components/Fields";
import { FormDialog, MenuItem, PopupMenu } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { TextLink } from "../../components/TextLink";
import { useDraft } from "../../state/drafts";
import { t, worded } from "../../text/language";
import { DUTIES } from "../../text/workers";
import styles from "./Agents.module.css";

const PROTOCOLS = worded(
  (): Record<ApiProtocol, [string, string]> => ({
    openai: [t("OpenAI's Chat Completions"), t("Spoken by Ollama, llama.cpp and most gateways")],
    responses: [t("OpenAI's Responses"), t("For a gateway to OpenAI's reasoning models")],
    anthropic: [t("Anthropic's Messages"), t("For a gateway to Claude")],
  }),
);

/** The form may be scrolled to its end when it is refused. */
const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

interface Props {
  label: string;
  about?: string;
  keys_page?: string | null;
  settings: WorkerSettings;
  isNew?: boolean;
  wantsKey?: boolean;
  onSaved?: () => void;
  onClose: () => void;
}

export function AgentForm({
  label,
  about,
  keys_page,
  settings,
  isNew = false,
  wantsKey,
  onSaved,
  onClose,
}: Props) {
  const draft = useDraft(`agent ${isNew ? label : settings.id}`, {
    ...settings,
    url: settings.url ?? "",
    allow_hosts: settings.allow_hosts.join(" "),
    keyring: settings.keyring || wantsKey === true,
    prices: (settings.prices ?? { input: null, output: null, cached: null }) as Record<
      keyof Prices,
      number | null
    >,
  });
  const { change, field: text } = draft;
  const { prices, ...form } = draft.value;
  const price = (name: keyof Prices) => ({
    value: prices[name],
    onChange: (amount: number | null) => change({ prices: { ...prices, [name]: amount } }),
  });
  // The key is no part of the draft, which is written to disk.
  const [typedKey, setTypedKey] = useState("");
  const key = form.keyring && typedKey !== "" ? typedKey : null;

  const models = useCall("worker/models");
  const save = useCall("worker/save", () => {
    draft.clear();
    onSaved?.();
    onClose();
  });
  const { input, output, cached } = prices;
  const priced = input !== null && output !== null ? { input, output, cached } : null;
  const halfPriced = priced === null && (input ?? output ?? cached) !== null;

  const filledIn: WorkerSettings = {
    ...form,
    prices: priced,
    url: settings.url === null ? null : form.url,
    allow_hosts: form.allow_hosts.split(/[\s,]+/),
  };

  const isApi = form.kind === "api";
  const isOwn = isNew && settings.command === "" && (form.kind === "acp" || form.kind === "command");
  const program = (
    <TextField code label={t("Program")} placeholder={t("Found by itself")} {...text("command")} />
  );
  const error = lastError(models, save);
  return (
    <FormDialog
      label={label}
      submit={isNew ? t("Add") : t("Save")}
      draft={draft}
      isPending={save.isPending}
      // A price counts once its field is left, so the button must stay open to the press that leaves it.
      onSubmit={() => halfPriced || save.mutate({ settings: filledIn, key, new: isNew })}
      onClose={onClose}
    >
      {about && <p className="muted">{about}</p>}
      {error && (
        <div ref={reveal}>
          <RefusedInline error={error} />
        </div>
      )}
      {isOwn && program}
      {isApi && settings.url !== null && <TextField code label={t("Address")} {...text("url")} />}
      {!(isApi && settings.url === null && settings.keyring) && (
        <Checkbox isSelected={form.keyring} onChange={(keyring) => change({ keyring })}>
          {t("Use an API key")}
        </Checkbox>
      )}
      {form.keyring && (
        <div className={styles.group}>
          <TextField
            code
            autoFocus={wantsKey || settings.url === null}
            type="password"
            autoComplete="off"
            label={t("API key")}
            placeholder={
              settings.keyring && !isNew && !wantsKey
                ? t("Leave blank to keep the stored key")
                : t("Paste it here")
            }
            value={typedKey}
            onChange={setTypedKey}
          />
          <p className="muted small">
            {t("It is kept in your system's keyring and nowhere else. Its owner pays for each use.")}{" "}
            {keys_page && <TextLink onPress={() => void openAddress(keys_page)}>{t("Get a key")}</TextLink>}
          </p>
        </div>
      )}
      {form.kind !== "command" && (
        <FieldRow>
          <TextField
            code
            label={t("Model")}
            placeholder={isApi ? "" : t("The agent's own choice")}
            {...text("model")}
          />
          {isApi && (
            <MenuTrigger
              isOpen={models.isSuccess}
              onOpenChange={(open) => (open ? models.mutate({ settings: filledIn, key }) : models.reset())}
            >
              <Button icon={models.isPending ? LoaderCircle : ChevronDown}>{t("Choose")}</Button>
              <PopupMenu>
                {models.data?.map((model) => (
                  <MenuItem key={model} icon={Box} label={model} onAction={() => change({ model })} />
                ))}
                {models.data?.length === 0 && (
                  <MenuItem icon={Box} label={t("It offers no models")} isDisabled />
                )}
              </PopupMenu>
            </MenuTrigger>
          )}
        </FieldRow>
      )}

      <Details label={t("More settings")}>
        <FieldStack>
          {isNew && <TextField label={t("Name")} {...text("id")} />}
          <fieldset className={styles.roles}>
            <legend>{t("What it does")}</legend>
            {(Object.keys(DUTIES()) as Role[]).map((role) => (
              <Checkbox
                key={role}
                isSelected={form.roles.includes(role)}
                onChange={(on) =>
                  change({ roles: on ? [...form.roles, role] : form.roles.filter((other) => other !== role) })
                }
              >
                {DUTIES()[role]}
              </Checkbox>
            ))}
          </fieldset>
          {isApi && settings.url !== null && (
            <Choice
              label={t("Works like")}
              choices={PROTOCOLS()}
              value={form.protocol}
              onChange={(protocol) => change({ protocol })}
            />
          )}
          {!isApi && !isOwn && program}
          {!isApi && form.keyring && (
            <TextField
              code
              label={t("Variable for the key")}
              placeholder={t("The usual one")}
              {...text("key_as")}
            />
          )}
          <TextField
            label={t("Who receives the data")}
            placeholder={t("Its usual provider")}
            description={t(
              "Shown when you are asked for consent. Write “local” only if nothing leaves this computer.",
            )}
            {...text("provider")}
          />
          <TextField
            code
            label={t("Further hosts")}
            placeholder="api.example.com"
            description={t(
              "It reaches its provider and these, and asks for any other. Separate them with spaces.",
            )}
            {...text("allow_hosts")}
          />
          <div className={styles.group}>
            <FieldRow>
              <AmountField dollars label={t("Input price")} {...price("input")} />
              <AmountField dollars label={t("Output price")} {...price("output")} />
              <AmountField dollars label={t("Cached price")} {...price("cached")} />
            </FieldRow>
            <p className="muted small">
              {t("For a million tokens. They give a cost to an agent that states none.")}
            </p>
          </div>
        </FieldStack>
      </Details>
      {halfPriced && <p role="status">{t("Give both an input and an output price, or none.")}</p>}
    </FormDialog>
  );
}
