// Markdown from an agent. It can format words and nothing else: HTML stays text, no image is fetched, and a
// link shows where it leads instead of going there. Import it lazily, since its parser is large.

import { memo } from "react";
import { ErrorBoundary } from "react-error-boundary";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { t } from "../text/language";
import styles from "./Markdown.module.css";

/** Parsing takes seconds past these, so such a text is shown as it is. */
const LONGEST = 100_000;
const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){33}/m;

const INERT: Components = {
  a: ({ href, children }) => (
    <>
      {children}
      {href && href !== children && !href.startsWith("#") && <span className="muted"> ({href})</span>}
    </>
  ),
  img: ({ alt }) => (
    <span className="muted">{alt ? t("[Image not shown: {alt}]", { alt }) : t("[Image not shown]")}</span>
  ),
};

/** Its links and pictures are live unless `components` says otherwise, so others' text goes through `Markdown`. */
export function FormattedMarkdown({ text, components }: { text: string; components: Components }) {
  return (
    <div className={styles.markdown}>
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
}

export default memo(function Markdown({ text }: { text: string }) {
  const plain = (
    <div className={styles.markdown}>
      <p className="muted">{t("This is too long or too deeply nested to format.")}</p>
      <p className="prose">{text}</p>
    </div>
  );
  if (text.length > LONGEST || TOO_DEEP.test(text)) return plain;
  return (
    <ErrorBoundary fallback={plain} resetKeys={[text]}>
      <FormattedMarkdown text={text} components={INERT} />
    </ErrorBoundary>
  );
});
