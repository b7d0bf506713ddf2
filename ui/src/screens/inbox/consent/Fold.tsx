// A part of the consent sheet that says the gist in one line, and unfolds to all of it.

import { ChevronDown, ChevronRight, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "react-aria-components";
import type { Tone } from "../../../components/Status";
import styles from "./Fold.module.css";

interface Props {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  gist: ReactNode;
  startsOpen: boolean;
  children: ReactNode;
}

export function Folds({ children }: { children: ReactNode }) {
  return <ul className={styles.folds}>{children}</ul>;
}

export function Fold({ icon: Icon, tone = "plain", title, gist, startsOpen, children }: Props) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <li>
      <Button className={styles.line} aria-expanded={isOpen} onPress={() => setOpen(!isOpen)}>
        <Icon data-tone={tone} />
        <span className={styles.words}>
          <span className={styles.title}>{title}</span> <span className="muted">{gist}</span>
        </span>
        {isOpen ? <ChevronDown className="muted" /> : <ChevronRight className="muted" />}
      </Button>
      {isOpen && <div className={styles.whole}>{children}</div>}
    </li>
  );
}
