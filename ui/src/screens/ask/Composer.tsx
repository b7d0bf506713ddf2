// The box. Files can be chosen, dropped or pasted into it.

import { useMutation } from "@tanstack/react-query";
import { Paperclip, X } from "lucide-react";
import { type ClipboardEvent, type DragEvent, type KeyboardEvent, useState } from "react";
import { FileTrigger, Form } from "react-aria-components";
import { call } from "../../api/cache";
import { readBase64 } from "../../api/files";
import type { Conversation, Project } from "../../api/protocol";
import { Button } from "../../components/Button";
import { NoteField } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { useWish } from "../../state/drafts";
import { goToRun, unlessMoved } from "../../state/navigation";
import { useOpenPlan } from "../../state/openPlan";
import { useRunOptions } from "../../state/runOptions";
import { t } from "../../text/language";
import styles from "./Ask.module.css";

export function Composer({ project, conversation }: { project: Project; conversation?: Conversation }) {
  const draft = useWish(project.id);
  const text = draft.value.wish;
  const [files, setFiles] = useState<File[]>([]);
  const plan = useOpenPlan(project);
  const options = {
    ...useRunOptions(project.id),
    plan,
    tasks: null,
    reviewer_only: false,
    approve: "ask" as const,
  };
  const ongoing = conversation?.run.state === "cancelled" ? undefined : conversation;
  const send = useMutation({
    mutationFn: async () => {
      const show = unlessMoved(goToRun);
      const uploads = files.map(async (file) => ({ name: file.name, base64: await readBase64(file) }));
      const message = { text, files: await Promise.all(uploads) };
      const { summary } = await (ongoing
        ? call("ask/reply", { run: ongoing.run.id, ...message })
        : call("ask/start", { project: project.id, options, ...message }));
      draft.clear();
      setFiles([]);
      show(summary);
    },
  });
  const submit = (event: { preventDefault: () => void }) => {
    event.preventDefault();
    if (text.trim() && !send.isPending) send.mutate();
  };
  // Enter also confirms a word that is being composed in Chinese or Japanese.
  const onKeyDown = (event: KeyboardEvent) =>
    event.key === "Enter" &&
    !event.shiftKey &&
    !event.nativeEvent.isComposing &&
    event.keyCode !== 229 &&
    submit(event);
  const add = (added: FileList | null) => setFiles([...files, ...(added ?? [])]);
  const take = (event: DragEvent | ClipboardEvent, { files: added }: DataTransfer) => {
    if (added.length === 0) return;
    event.preventDefault();
    add(added);
  };
  const revises = ongoing?.exchanges.at(-1)?.task.state === "proposed";
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the Attach button does the same
    <div
      className={styles.composer}
      onDragOver={(event) => event.dataTransfer.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => take(event, event.dataTransfer)}
      onPaste={(event) => take(event, event.clipboardData)}
    >
      <Form className={styles.column} onSubmit={submit}>
        {send.error && <RefusedInline error={send.error} onRetry={send.mutate} />}
        <NoteField
          autoFocus
          label={t("What you want")}
          placeholder={
            revises
              ? t("Say what should be different in this change")
              : t("Ask a question, or say what you want")
          }
          isReadOnly={send.isPending}
          onKeyDown={onKeyDown}
          {...draft.field("wish")}
        />
        <div className={styles.tools}>
          <FileTrigger allowsMultiple onSelect={add}>
            <Button variant="quiet" icon={Paperclip}>
              {t("Attach…")}
            </Button>
          </FileTrigger>
          {files.map((file) => (
            <Button
              key={`${file.name} ${file.lastModified}`}
              icon={X}
              aria-label={t("Remove {name}", { name: file.name })}
              onPress={() => setFiles(files.filter((other) => other !== file))}
            >
              {file.name}
            </Button>
          ))}
          <span className={styles.gap} />
          <Button type="submit" variant="primary" isDisabled={!text.trim()} isPending={send.isPending}>
            {t("Send")}
          </Button>
        </div>
      </Form>
    </div>
  );
}
