// Asking who makes the commits, but only once git turns out not to know.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../../api/cache";
import type { Identity } from "../../api/protocol";
import { isFilledIn, NOBODY } from "./IdentityFields";

/** For an action that commits. While `identity` is set, the form shows its fields. */
export function useCommitting<T>(commit: () => Promise<T>, onSuccess: (reply: T) => unknown) {
  const [identity, setIdentity] = useState<Identity>();
  const { mutate, isPending, error } = useMutation({
    mutationFn: async () => {
      if (identity) await call("git/identify", { identity });
      return commit();
    },
    onSuccess,
    onError: ({ code }) => code === "no_identity" && setIdentity(identity ?? NOBODY),
  });
  return {
    submit: () => mutate(),
    isPending,
    error: error?.code === "no_identity" ? null : error,
    identity,
    setIdentity,
    lacksIdentity: identity !== undefined && !isFilledIn(identity),
  };
}
