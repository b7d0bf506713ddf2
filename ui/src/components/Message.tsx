// The daemon's and the agents' words, which set a command or a name between backticks as a terminal's messages do.

export function Message({ text, muted }: { text: string; muted?: boolean }) {
  return (
    <p className={muted ? "prose muted" : "prose"}>
      <WithCode text={text} />
    </p>
  );
}

/** For words that share their paragraph with something else. */
export function WithCode({ text }: { text: string }) {
  // The system's words for a cause are enough. Its number is in the diagnostics.
  return [
    ...text
      .replaceAll(/ \(os error \d+\)/g, "")
      .split(/`([^`\n]+)`/)
      .entries(),
  ].map(([at, part]) => (at % 2 === 1 ? <code key={at}>{part}</code> : part));
}
