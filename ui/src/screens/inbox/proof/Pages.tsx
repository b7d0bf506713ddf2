// The pages that a change concerns, one at a time. A click on the new look begins a comment there.

import { Accessibility, CircleAlert, Eye, ImageOff, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { Item, PageEvidence, PictureSpot, Proposal } from "../../../api/protocol";
import { Row, Rows } from "../../../components/Rows";
import { Segments } from "../../../components/Segments";
import { Status } from "../../../components/Status";
import { list } from "../../../text/format";
import { t, worded } from "../../../text/language";
import { anchorKey, discardComment, draftKey, setComment, useReview } from "../review";
import { Comparison, type Layout } from "./Comparison";
import { pageName, pageOutcome } from "./outcomes";
import styles from "./Proof.module.css";
import { SpotComment } from "./pointing";

const WIDTHS = worded(() => ({ wide: t("Wide"), phone: t("Phone") }));
const LAYOUTS = worded((): Record<Layout, string> => ({ beside: t("Side by side"), slider: t("Slider") }));

const title = (page: PageEvidence) => `${pageName(page.address)}: ${pageOutcome(page)}`;

export function Pages({ item, proposal }: { item: Item; proposal: Proposal }) {
  const { pages, unchanged_pages, pages_notes } = proposal.proof;
  const [chosen, setChosen] = useState<string>();
  const page = pages.find(({ address }) => address === chosen) ?? pages[0];
  if (!page && unchanged_pages.length === 0 && pages_notes.length === 0) return null;
  const name = (own: PageEvidence) => (own.unexpected ? title(own) : pageName(own.address));
  const canPoint = proposal.state.type === "open" && !proposal.combined;
  return (
    <section className={styles.pages}>
      {page && pages.length > 1 && (
        <div className={styles.addresses}>
          <Segments
            label={t("Page")}
            choices={Object.fromEntries(pages.map((own) => [own.address, name(own)]))}
            value={page.address}
            onChange={setChosen}
          />
        </div>
      )}
      {page && <Page item={item} page={page} canPoint={canPoint} />}
      {unchanged_pages.length > 0 && (
        <p className="muted small">
          {t("These look the same: {pages}", { pages: list(unchanged_pages.map(pageName)) })}
        </p>
      )}
      <Faults pages={pages} notes={pages_notes} />
    </section>
  );
}

function Page({ item, page, canPoint }: { item: Item; page: PageEvidence; canPoint: boolean }) {
  const [width, setWidth] = useState<"wide" | "phone">("wide");
  const [layout, setLayout] = useState<Layout>("beside");
  const [latest, setLatest] = useState<string>();
  const pictures = width === "wide" ? page : page.phone;
  const draft = draftKey(item);
  const all = useReview(draft, ({ comments }) => comments);
  const comments = all.filter(({ spot }) => canPoint && spot?.picture === pictures.after);
  const point = (spot: PictureSpot) => {
    for (const blank of comments.filter(({ text }) => !text.trim())) discardComment(draft, blank);
    const anchor = { path: page.address, line: 0, removed: false, spot };
    setComment(draft, anchor);
    setLatest(anchorKey(anchor));
  };
  const hasBoth = page.before !== null && page.after !== null;
  return (
    <>
      <div className={styles.bar}>
        <Status
          icon={page.unexpected ? TriangleAlert : Eye}
          tone={page.unexpected ? "warn" : "plain"}
          label={title(page)}
        />
        <Segments label={t("Width")} choices={WIDTHS()} value={width} onChange={setWidth} />
        {hasBoth && <Segments label={t("Compare")} choices={LAYOUTS()} value={layout} onChange={setLayout} />}
      </div>
      <Comparison
        key={`${page.address} ${width}`}
        item={item.id}
        pictures={pictures}
        layout={hasBoth ? layout : "beside"}
        pins={comments.flatMap(({ spot }) => spot ?? [])}
        onPoint={canPoint ? point : undefined}
      />
      {canPoint && pictures.after && comments.length === 0 && (
        <p className="muted small">{t("To ask for a change, click that spot on the picture.")}</p>
      )}
      {comments.map((comment, index) => (
        <SpotComment
          key={anchorKey(comment)}
          draft={draft}
          comment={comment}
          label={t("Your comment on spot {number}", { number: index + 1 })}
          isNew={anchorKey(comment) === latest}
        />
      ))}
    </>
  );
}

/** Of all the pages, so that none hides behind another's picture. */
function Faults({ pages, notes }: { pages: PageEvidence[]; notes: string[] }) {
  const rows = pages.flatMap(({ address, errors, accessibility }) => {
    const where = <span className="muted">{pageName(address)}</span>;
    return [
      ...errors.map((text) => (
        <Row key={address + text} icon={CircleAlert} tone="bad" title={text} detail={where} />
      )),
      ...accessibility.map((text) => (
        <Row key={address + text} icon={Accessibility} tone="warn" title={text} detail={where} />
      )),
    ];
  });
  rows.push(...notes.map((note) => <Row key={note} icon={ImageOff} title={note} />));
  return rows.length > 0 && <Rows>{rows}</Rows>;
}
