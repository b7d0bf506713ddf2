// What floats over a screen: dialogs and menus. Both open only at the person's request.

import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import {
  Dialog as AriaDialog,
  MenuItem as AriaMenuItem,
  Form,
  Menu,
  type MenuItemProps,
  Modal,
  ModalOverlay,
  Popover,
} from "react-aria-components";
import type { Draft } from "../state/drafts";
import { t } from "../text/language";
import { Button } from "./Button";
import { DiscardButton } from "./DiscardButton";
import styles from "./Overlay.module.css";

interface DialogProps {
  label: string;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is rendered. A stray click beside it closes it, unless it `holdsTyping`. */
export function Dialog({ label, holdsTyping, onClose, children }: DialogProps & { holdsTyping?: boolean }) {
  return (
    <ModalOverlay isOpen isDismissable={!holdsTyping} onOpenChange={onClose} className={styles.scrim}>
      <Modal className={styles.modal}>
        <AriaDialog aria-label={label} className={styles.dialog}>
          {children}
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}

interface ConfirmProps extends DialogProps {
  /** The words on the two buttons. */
  yes: string;
  no: string;
  onConfirm: () => void;
}

/** Asks before something that cannot be taken back. */
export function Confirm({ label, yes, no, onConfirm, onClose, children }: ConfirmProps) {
  const confirm = () => {
    onConfirm();
    onClose();
  };
  return (
    <Dialog label={label} onClose={onClose}>
      <div className={styles.question}>
        <h2>{label}</h2>
        <p className="muted">{children}</p>
        <div className={styles.answers}>
          <Button autoFocus onPress={onClose}>
            {no}
          </Button>
          <Button variant="danger" onPress={confirm}>
            {yes}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}

interface FormProps extends DialogProps {
  /** The words on the button that submits. */
  submit: string;
  /** What is typed in it, which outlasts it. */
  draft?: Draft;
  isDisabled?: boolean;
  isPending?: boolean;
  onSubmit: () => void;
}

/** Asks for what an action needs. It stays open until the action is over, so that a refusal has a place. */
export function FormDialog(props: FormProps) {
  const { label, submit, draft, isDisabled, isPending, onSubmit, onClose, children } = props;
  const send = (event: { preventDefault: () => void }) => {
    event.preventDefault();
    if (!isDisabled && !isPending) onSubmit();
  };
  return (
    <Dialog holdsTyping label={label} onClose={onClose}>
      <Form className={styles.form} onSubmit={send}>
        <h2>{label}</h2>
        <div className={styles.fields}>{children}</div>
        <div className={styles.answers}>
          {draft && !isPending && <DiscardButton draft={draft} onDiscarded={onClose} />}
          <Button onPress={onClose}>{isPending || draft?.edited ? t("Close") : t("Cancel")}</Button>
          <Button type="submit" variant="primary" isDisabled={isDisabled} isPending={isPending}>
            {submit}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

/** The second child of a `MenuTrigger`. */
export function PopupMenu({ children }: { children: ReactNode }) {
  return (
    <Popover className={styles.popover} placement="bottom start" offset={4}>
      <Menu className={styles.menu}>{children}</Menu>
    </Popover>
  );
}

interface ItemProps extends Omit<MenuItemProps, "children"> {
  icon: LucideIcon;
  label: string;
  /** At the far end. */
  aside?: ReactNode;
}

export function MenuItem({ icon: Icon, label, aside, ...props }: ItemProps) {
  return (
    <AriaMenuItem {...props} textValue={label} className={styles.item}>
      <Icon className="muted" />
      <span className="truncate">{label}</span>
      <span className={styles.aside}>{aside}</span>
    </AriaMenuItem>
  );
}
