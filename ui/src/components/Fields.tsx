// Form controls.

import { Check, Minus } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type Ref, useState } from "react";
import {
  TextField as AriaTextField,
  CheckboxButton,
  CheckboxField,
  type CheckboxFieldProps,
  FieldError,
  Input,
  type InputProps,
  Label,
  RadioButton,
  RadioField,
  RadioGroup,
  Text,
  TextArea,
  type TextFieldProps,
} from "react-aria-components";
import styles from "./Fields.module.css";

interface TextProps extends TextFieldProps {
  label: string;
  description?: string;
  placeholder?: string;
  /** For commands and paths. */
  code?: boolean;
}

const rowsFor = (text = "") => Math.min(Math.max(text.split("\n").length, 2), 8);

export function TextField({ label, description, placeholder, code, ...props }: TextProps) {
  // A one-line field would drop the line breaks of a command that has several, and so change what it does.
  const [tall, setTall] = useState(false);
  if (!tall && props.value?.includes("\n")) setTall(true);
  const look = { placeholder, "data-code": code, spellCheck: !code };
  return (
    <AriaTextField {...props} className={styles.field}>
      <Label className={styles.label}>{label}</Label>
      {tall ? (
        <TextArea {...look} className={styles.note} rows={rowsFor(props.value)} />
      ) : (
        <Input {...look} className={styles.input} />
      )}
      <FieldError className={`${styles.error} small`} />
      {description && (
        <Text slot="description" className="muted small">
          {description}
        </Text>
      )}
    </AriaTextField>
  );
}

type NoteProps = Omit<TextProps, "description" | "code"> & { ref?: Ref<HTMLTextAreaElement> };

/** A few lines of the person's own words. Its label is its placeholder, unless it has another. */
export function NoteField({ label, placeholder = label, ref, ...props }: NoteProps) {
  return (
    <AriaTextField {...props} aria-label={label} className={styles.field}>
      <TextArea ref={ref} className={styles.note} placeholder={placeholder} rows={rowsFor(props.value)} />
    </AriaTextField>
  );
}

interface ChoiceProps<K extends string> {
  label: string;
  /** The name of each choice, and what it means. */
  choices: Record<K, [string, string]>;
  value: K;
  onChange: (value: K) => void;
}

export function Choice<K extends string>({ label, choices, value, onChange }: ChoiceProps<K>) {
  return (
    <RadioGroup
      aria-label={label}
      className={styles.choices}
      value={value}
      onChange={(key) => onChange(key as K)}
    >
      {(Object.keys(choices) as K[]).map((key) => (
        <RadioField key={key} value={key}>
          <RadioButton className={styles.choice}>
            <span className={styles.dot} />
            <span>{choices[key][0]}</span>
            <span className="muted small">{choices[key][1]}</span>
          </RadioButton>
        </RadioField>
      ))}
    </RadioGroup>
  );
}

/** The box alone, for a row that is itself the control. */
export function Tick({ state }: { state: boolean | "mixed" }) {
  return (
    <span className={styles.tick} data-on={state !== false || undefined}>
      {state === "mixed" ? <Minus /> : state && <Check />}
    </span>
  );
}

export function Checkbox({ children, ...props }: CheckboxFieldProps & { children: ReactNode }) {
  return (
    <CheckboxField {...props}>
      <CheckboxButton className={styles.checkbox}>
        {({ isSelected }) => (
          <>
            <Tick state={isSelected} />
            {children}
          </>
        )}
      </CheckboxButton>
    </CheckboxField>
  );
}

/** Fields one below the other. */
export function FieldStack({ children }: { children: ReactNode }) {
  return <div className={styles.stack}>{children}</div>;
}

/** Fields side by side, or a field with a button at its end. */
export function FieldRow({ children }: { children: ReactNode }) {
  return <div className={styles.row}>{children}</div>;
}

/** One line with no label of its own. Give it an `aria-label`. */
export function LineInput(props: InputProps) {
  return <Input {...props} className={styles.input} />;
}

/** A field that is as high as its text. */
export function GrowingField({ label, placeholder, onKeyDown, ...props }: GrowingProps) {
  return (
    <AriaTextField {...props} className={styles.field}>
      <Label className={styles.label}>{label}</Label>
      <div className={styles.growing} data-text={props.value}>
        <TextArea rows={1} placeholder={placeholder} onKeyDown={onKeyDown} />
      </div>
    </AriaTextField>
  );
}

type GrowingProps = Omit<NoteProps, "ref" | "onKeyDown"> & { onKeyDown: (event: KeyboardEvent) => void };
