// Shows the guide, which is built into the program and so needs no network.

import { ArrowLeft, List } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import type { Components } from "react-markdown";
import { Button } from "../../components/Button";
import { FormattedMarkdown } from "../../components/Markdown";
import { Page, Screen } from "../../components/Screen";
import { TextLink } from "../../components/TextLink";
import { go } from "../../state/navigation";
import { t, useLocale } from "../../text/language";
import styles from "./HelpScreen.module.css";
import { anchorOf, CONTENTS, follow, PAGES, PICTURES } from "./pages";

interface Props {
  page?: string;
  anchor?: string;
  /** Where there is no sidebar to leave by. */
  onBack?: () => void;
}

export function HelpScreen({ page = CONTENTS, anchor, onBack }: Props) {
  const isEnglish = useLocale() === "en";
  const components = useMemo(() => partsOf(page), [page]);
  const scroller = useRef<HTMLDivElement>(null);
  // The link that was followed has gone with its page, so the keyboard goes on from the heading that it led to.
  useEffect(() => {
    const headings = [...(scroller.current?.querySelectorAll<HTMLElement>("h2, h3") ?? [])];
    const named = headings.find((heading) => anchorOf(heading.textContent) === anchor);
    (named ?? headings[0])?.focus({ preventScroll: true });
    named?.scrollIntoView();
  }, [page, anchor]);

  const actions = (
    <>
      {page !== CONTENTS && (
        <Button variant="quiet" icon={List} onPress={() => go({ screen: "help" })}>
          {t("All topics")}
        </Button>
      )}
      {onBack && (
        <Button icon={ArrowLeft} onPress={onBack}>
          {t("Go back")}
        </Button>
      )}
    </>
  );
  return (
    <Screen title={t("Help")} detail={!isEnglish && t("The guide is in English only.")} actions={actions}>
      <Page key={page} ref={scroller}>
        <article lang="en" className={styles.guide}>
          <FormattedMarkdown text={PAGES.get(page) ?? ""} components={components} />
        </article>
      </Page>
    </Screen>
  );
}

/** Headings move down a level, since the screen has its own title. */
function partsOf(page: string): Components {
  return {
    h1: ({ children }) => <h2 tabIndex={-1}>{children}</h2>,
    h2: ({ children }) => <h3 tabIndex={-1}>{children}</h3>,
    a: ({ href = "", children }) => {
      const { path, anchor } = follow(page, href);
      return <TextLink onPress={() => go({ screen: "help", page: path, anchor })}>{children}</TextLink>;
    },
    img: ({ src = "", alt }) => <img src={PICTURES.get(follow(page, src).path)} alt={alt} />,
  };
}
