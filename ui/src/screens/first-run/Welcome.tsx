// What a person with no project sees.

import { CloudDownload, FlaskConical, FolderOpen, FolderPlus } from "lucide-react";
import icon from "../../../../icons/icon.svg";
import { Button } from "../../components/Button";
import { TextLink } from "../../components/TextLink";
import { Agents } from "../../features/agents/Agents";
import { Language } from "../../features/language/Language";
import { go } from "../../state/navigation";
import { chooseFolder, trySample, useOpening } from "../../state/opening";
import { t } from "../../text/language";
import { askToClone } from "./CloneDialog";
import { askForNewProject } from "./NewProject";
import styles from "./Welcome.module.css";

export function Welcome() {
  const pending = useOpening((opening) => opening.pending);
  return (
    <main className={styles.welcome}>
      <div className={styles.column}>
        <header className={styles.header}>
          <img src={icon} alt="" width={56} height={56} />
          <h1>{t("Welcome to Nodgate")}</h1>
          <p className="muted">
            {t(
              "Say what you want, and coding agents make it. You decide what they may see, and nothing changes until you approve it.",
            )}
          </p>
          <div className={styles.actions}>
            <Button
              variant="primary"
              icon={FolderOpen}
              isPending={pending === "folder"}
              onPress={chooseFolder}
            >
              {t("Open a folder")}
            </Button>
            <Button icon={FolderPlus} onPress={askForNewProject}>
              {t("Start a new project")}
            </Button>
            <Button icon={CloudDownload} onPress={askToClone}>
              {t("Clone a project")}
            </Button>
            <Button icon={FlaskConical} isPending={pending === "sample"} onPress={trySample}>
              {t("Try the sample")}
            </Button>
          </div>
          <p className="muted small">
            {t("The sample has scripted practice agents and needs no account.")}{" "}
            <TextLink onPress={() => go({ screen: "help" })}>{t("Help")}</TextLink>
          </p>
        </header>
        <Agents project={null} />
        <Language />
      </div>
    </main>
  );
}
