// What has the keyboard can leave the page: with its screen, or by itself, as Stop does once a job has stopped.
// Tab then goes on from the nearest part that is still there, and not from the top of the sidebar.

import { type RefObject, useEffect } from "react";

export function useKeptFocus(main: RefObject<HTMLElement | null>) {
  useEffect(() => {
    const root = main.current;
    if (!root) return;
    let around: HTMLElement[] = [];
    const note = ({ target }: FocusEvent) => {
      // A dialog or a menu gives the keyboard back to where it was.
      if (!(target instanceof HTMLElement) || !root.contains(target)) return;
      around = [];
      for (let part: HTMLElement | null = target; part; part = part.parentElement) around.push(part);
    };
    const observer = new MutationObserver(() => {
      if (document.activeElement !== document.body || (around[0]?.isConnected ?? true)) return;
      around
        .find((part) => part.isConnected && part.hasAttribute("tabindex"))
        ?.focus({ preventScroll: true });
    });
    root.addEventListener("focusin", note);
    observer.observe(document.body, { childList: true, subtree: true });
    return () => {
      root.removeEventListener("focusin", note);
      observer.disconnect();
    };
  }, [main]);
}
