// Why a folder did not open. One that is no repository can be made one, after a look at what that takes in.

import { useQuery } from "@tanstack/react-query";
import { FolderGit2 } from "lucide-react";
import { useState } from "react";
import { call, read } from "../../api/cache";
import type { Refusal } from "../../api/protocol";
import { Button } from "../../components/Button";
import { Dialog, FormDialog } from "../../components/Overlay";
import { Placeholder } from "../../components/Placeholder";
import { Loaded, Refused, RefusedInline } from "../../components/Refused";
import { Section } from "../../components/Screen";
import { ListWell, PathWell } from "../../components/Well";
import { IdentityFields } from "../../features/git/IdentityFields";
import { useCommitting } from "../../features/git/identity";
import { chooseFolder, dismissRefusal, openTracked } from "../../state/opening";
import { size } from "../../text/format";
import { plural, t } from "../../text/language";

export function NotOpened({ error, path }: { error: Refusal; path?: string }) {
  const [tracking, setTracking] = useState(false);
  if (tracking && path) return <Track path={path} />;
  const close = <Button onPress={dismissRefusal}>{t("Close")}</Button>;
  const another = <Button onPress={chooseFolder}>{t("Choose another folder")}</Button>;
  return (
    <Dialog label={t("The project did not open")} onClose={dismissRefusal}>
      {path && error.code === "not_a_repository" ? (
        <Placeholder
          icon={FolderGit2}
          title={t("This folder is not a git repository")}
          action={
            <>
              {close}
              {another}
              <Button variant="primary" onPress={() => setTracking(true)}>
                {t("Start tracking this folder")}
              </Button>
            </>
          }
        >
          <p>{path}</p>
          <p className="muted">
            {t(
              "Nodgate uses git to keep a history of your files, so that any change can be undone. You see what would be tracked before anything happens.",
            )}
          </p>
        </Placeholder>
      ) : (
        <Refused
          error={error}
          action={
            <>
              {close}
              {another}
            </>
          }
        />
      )}
    </Dialog>
  );
}

function Track({ path }: { path: string }) {
  const survey = useQuery({ ...read("folder/survey", { path }), gcTime: 0 });
  const track = useCommitting(() => call("folder/track", { path }), openTracked);
  return (
    <FormDialog
      label={t("Start tracking this folder")}
      submit={t("Start tracking")}
      isDisabled={!survey.isSuccess || track.lacksIdentity}
      isPending={track.isPending}
      onSubmit={track.submit}
      onClose={dismissRefusal}
    >
      {track.error && <RefusedInline error={track.error} />}
      {track.identity && <IdentityFields value={track.identity} onChange={track.setIdentity} />}
      <p className="muted">
        {t(
          "What is ignored is listed in a .gitignore file. Your other files stay as they are, and nothing leaves this computer.",
        )}
      </p>
      <Loaded query={survey}>
        {({ files, bytes, ignored }) => (
          <>
            <Section
              title={t("Tracked")}
              aside={
                <span className="muted">
                  {plural(files.length, "{count} file, {size}", "{count} files, {size}", {
                    size: size(bytes),
                  })}
                </span>
              }
            >
              {files.length > 0 && <PathWell label={t("Tracked")} paths={files} />}
            </Section>
            {ignored.length > 0 && (
              <Section title={t("Ignored")}>
                <ListWell label={t("Ignored")} rows={ignored} rowKey={(file) => file.path}>
                  {(file) => (
                    <>
                      <span className="truncate">{file.path}</span>
                      <span className="truncate muted">{file.reason}</span>
                    </>
                  )}
                </ListWell>
              </Section>
            )}
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
