// Signing in to a hosting site, with a token that is made by following a link.

import { useState } from "react";
import { useCall } from "../../api/cache";
import type { ForgeKind, ForgeStatus } from "../../api/protocol";
import { openAddress } from "../../api/shell";
import { Button } from "../../components/Button";
import { FieldRow, FieldStack, TextField } from "../../components/Fields";
import { RefusedInline } from "../../components/Refused";
import { Segments } from "../../components/Segments";
import { TextLink } from "../../components/TextLink";
import { t, worded } from "../../text/language";

const KINDS = worded(
  (): Record<ForgeKind, string> => ({ github: t("GitHub"), gitlab: t("GitLab"), gitea: t("Gitea") }),
);

interface Props {
  site: Pick<ForgeStatus, "url" | "kind" | "token_pages">;
  onSignedIn?: () => void;
}

export function SignIn({ site, onSignedIn }: Props) {
  const [kind, setKind] = useState(site.kind ?? "github");
  const [token, setToken] = useState("");
  const signIn = useCall("forge/sign_in", () => [setToken(""), onSignedIn?.()]);
  const page = site.token_pages.find(([own]) => own === kind)?.[1] ?? site.url;
  return (
    <FieldStack>
      {site.kind === null && (
        <Segments label={t("Kind of site")} choices={KINDS()} value={kind} onChange={setKind} />
      )}
      <p className="muted">
        <TextLink onPress={() => void openAddress(page)}>
          {t("Make a token at {site}", { site: site.url })}
        </TextLink>
        <br />
        {t(
          "Let it write to repositories and issues, then paste it here. It stays in your keyring, and no agent gets it.",
        )}
      </p>
      <FieldRow>
        <TextField code type="password" label={t("Token")} value={token} onChange={setToken} />
        <Button
          isDisabled={!token.trim()}
          isPending={signIn.isPending}
          onPress={() => signIn.mutate({ url: site.url, kind, token })}
        >
          {t("Sign in")}
        </Button>
      </FieldRow>
      {signIn.error && <RefusedInline error={signIn.error} action={false} />}
    </FieldStack>
  );
}
