// Asks for a comment or a reason. What is typed is in the draft until it has been used.
/** @import { Draft } from "./drafts.js" */
/** @import { Question } from "../common/messages.jsx" */
import { drafts, keepDraft } from "./drafts.js";
import { TextField, ask } from "../common/messages.jsx";

export const REASON = { name: "reason", label: "Reason, for the model (optional)" };

/**
 * @typedef {object} Field
 * @property {string} name What its half-written text is kept under.
 * @property {string} label
 * @property {string} [text] What it holds if nothing is half written.
 */

/**
 * @param {string} key The draft's key.
 * @param {Pick<Draft, "path" | "revision">} file
 * @param {Field} field
 * @param {Question} question The field comes after its body.
 */
export function askForText(key, file, { name, label, text }, question) {
  /** @param {Event} event */
  function keep({ target }) {
    const draft = drafts.value.get(key) ?? { version: 1, ...file, comments: [] };
    const { value } = /** @type {HTMLTextAreaElement} */ (target);
    if (value) keepDraft(key, { ...draft, typed: { ...draft.typed, [name]: value } });
    else forgetTyped(key, name);
  }
  let isNew = true;
  /** @param {Event} event Writing goes on at the end of what the field already holds. */
  function moveToEnd({ target }) {
    const field = /** @type {HTMLTextAreaElement} */ (target);
    if (isNew) field.selectionStart = field.value.length;
    isNew = false;
  }
  const body = (
    <>
      {question.body}
      <div onInput={keep} onFocusIn={moveToEnd}>
        <TextField label={label} text={drafts.value.get(key)?.typed?.[name] ?? text} />
      </div>
    </>
  );
  return ask({ ...question, body });
}

/**
 * @param {string} key
 * @param {string} name
 */
export function forgetTyped(key, name) {
  const draft = drafts.value.get(key);
  if (!draft?.typed) return;
  const typed = { ...draft.typed };
  delete typed[name];
  keepDraft(key, { ...draft, typed });
}
