// One agent: whether it is ready, who pays for it, and the button that mends it.

import { useMutation } from "@tanstack/react-query";
import {
  ArrowUpToLine,
  Bot,
  CircleCheck,
  CircleDashed,
  CircleSlash,
  Ellipsis,
  KeyRound,
  Pencil,
  Trash2,
} from "lucide-react";
import { useState } from "react";
import { MenuTrigger } from "react-aria-components";
import { call, lastError, useCall } from "../../api/cache";
import type { Readiness, WorkerStatus } from "../../api/protocol";
import { pickProgram } from "../../api/shell";
import { Button } from "../../components/Button";
import { FailureNote } from "../../components/FailureNote";
import { Message } from "../../components/Message";
import { Confirm, FormDialog, MenuItem, PopupMenu } from "../../components/Overlay";
import { RefusedInline } from "../../components/Refused";
import { Row } from "../../components/Rows";
import { type Look, Status } from "../../components/Status";
import { duration } from "../../text/format";
import { t, worded } from "../../text/language";
import { AgentForm } from "./AgentForm";
import styles from "./Agents.module.css";

const READINESS = worded(
  (): Record<Readiness["state"], Look> => ({
    ready: { icon: CircleCheck, tone: "good", label: t("Ready") },
    signed_out: { icon: KeyRound, tone: "warn", label: t("Signed out") },
    no_key: { icon: KeyRound, tone: "warn", label: t("No key") },
    missing: { icon: CircleDashed, tone: "plain", label: t("Not installed") },
    unusable: { icon: CircleSlash, tone: "warn", label: t("Cannot run here") },
  }),
);

export function AgentRow({ status, isFirst }: { status: WorkerStatus; isFirst: boolean }) {
  const { worker, readiness, billing, settings, installer, can_sign_in } = status;
  const it = { worker: worker.id };
  const [dialog, setDialog] = useState<"edit" | "key" | "install" | "remove">();
  const close = () => setDialog(undefined);

  const test = useCall("worker/test");
  const changed = () => test.reset();
  const install = useCall("worker/install", changed);
  const signIn = useCall("worker/sign_in", changed);
  const abandon = useCall("worker/abandon");
  const prefer = useCall("worker/prefer", changed);
  const remove = useCall("worker/remove", changed);
  const locate = useMutation({
    mutationFn: () =>
      pickProgram().then((path) => (path === null ? null : call("worker/locate", { ...it, path }))),
    onSuccess: changed,
  });
  const error = lastError(test, install, signIn, prefer, remove, locate);
  const busy = install.isPending || signIn.isPending;
  const failure = test.data?.failure;
  const cancel = () => {
    test.reset();
    abandon.mutate(it);
  };

  const buttons = {
    ready: (
      <Button isPending={test.isPending} onPress={() => test.mutate(it)}>
        {t("Test")}
      </Button>
    ),
    missing: (
      <>
        {installer && (
          <Button isPending={install.isPending} onPress={() => setDialog("install")}>
            {t("Install")}
          </Button>
        )}
        {!busy && <Button onPress={() => locate.mutate()}>{t("Locate…")}</Button>}
      </>
    ),
    signed_out: !busy && <Button onPress={() => setDialog("key")}>{t("Use a key")}</Button>,
    unusable: null,
    no_key: <Button onPress={() => setDialog("key")}>{t("Enter a key")}</Button>,
  };
  const detail = readiness.state === "ready" && [readiness.version, worker.model].filter(Boolean).join(", ");
  return (
    <Row
      icon={Bot}
      title={worker.name}
      detail={detail && <span className="muted">{detail}</span>}
      aside={<Status {...READINESS()[readiness.state]} />}
    >
      <Message muted text={readiness.state === "ready" ? billing : readiness.hint} />
      <div className={styles.buttons}>
        {can_sign_in && readiness.state !== "missing" && (
          <Button
            variant={readiness.state === "ready" ? "quiet" : "plain"}
            isPending={signIn.isPending}
            onPress={() => signIn.mutate(it)}
          >
            {readiness.state === "ready" ? t("Sign in again") : t("Sign in")}
          </Button>
        )}
        {buttons[readiness.state]}
        {(busy || test.isPending) && <Button onPress={cancel}>{t("Cancel")}</Button>}
        <MenuTrigger>
          <Button variant="quiet" icon={Ellipsis} aria-label={t("More for {name}", { name: worker.name })} />
          <PopupMenu>
            <MenuItem icon={Pencil} label={t("Edit…")} onAction={() => setDialog("edit")} />
            <MenuItem
              icon={ArrowUpToLine}
              label={t("Make it the first choice")}
              isDisabled={isFirst}
              onAction={() => prefer.mutate(it)}
            />
            <MenuItem icon={Trash2} label={t("Remove…")} onAction={() => setDialog("remove")} />
          </PopupMenu>
        </MenuTrigger>
        <span className="muted" role="status">
          {install.isPending && t("Installing…")}
          {signIn.isPending && t("Finish signing in in your browser.")}
          {test.data && !failure && t("It answered in {time}.", { time: duration(test.data.duration_ms) })}
        </span>
      </div>
      {error && <RefusedInline error={error} />}
      {failure && <FailureNote title={t("The test failed")} failure={failure} />}

      {(dialog === "edit" || dialog === "key") && (
        <AgentForm
          label={worker.name}
          settings={settings}
          wantsKey={dialog === "key"}
          onSaved={test.reset}
          onClose={close}
        />
      )}
      {dialog === "install" && (
        <FormDialog
          label={t("Install {name}?", { name: worker.name })}
          submit={t("Run the installer")}
          onSubmit={() => {
            install.mutate(it);
            close();
          }}
          onClose={close}
        >
          <p>
            {t("This downloads its maker's own installer and runs it with your rights, outside the sandbox.")}
          </p>
          <code className="prose">{installer}</code>
        </FormDialog>
      )}
      {dialog === "remove" && (
        <Confirm
          label={t("Remove {name}?", { name: worker.name })}
          yes={t("Remove")}
          no={t("Keep it")}
          onConfirm={() => remove.mutate(it)}
          onClose={close}
        >
          {settings.keyring
            ? t("Nodgate stops using it, and deletes its key from your keyring. Nothing is uninstalled.")
            : t("Nodgate stops using it. Nothing is uninstalled.")}
        </Confirm>
      )}
    </Row>
  );
}
