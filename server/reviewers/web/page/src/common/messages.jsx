// Short messages, and questions in a dialog.
/** @import { ComponentChildren } from "preact" */
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { Cell, useCell } from "./cell.js";
import { plain } from "./words.js";

const MESSAGE_MILLISECONDS = 5000;

const message = new Cell({ text: "", isError: false });

/** @param {string} text */
export function say(text, isError = false) {
  message.set({ text, isError });
}

/** @param {unknown} error */
export function complain(error) {
  say(error instanceof Error ? error.message : String(error), true);
}

/** The status line. It has a row of its own under the page, so that it covers nothing. */
export function Message() {
  const shown = useCell(message);
  useEffect(() => {
    if (shown.isError || !shown.text) return undefined;
    const timer = setTimeout(() => say(""), MESSAGE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <output class={`message ${shown.isError ? "error" : ""}`}>
      {shown.text && <span>{plain(shown.text)}</span>}
      {shown.isError && <button onClick={() => say("")}>Dismiss</button>}
    </output>
  );
}

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {ComponentChildren} [body] Its named fields are the answer.
 * @property {string} yes
 * @property {boolean} [danger]
 *
 * @typedef {Record<string, string>} Answer
 */

const question = new Cell(
  /** @type {(Question & {settle(answer: Answer | null): void}) | null} */ (null),
);

/**
 * @param {Question} asked
 * @returns {Promise<Answer | null>} Null if it is cancelled.
 */
export function ask(asked) {
  cancelQuestion();
  return new Promise((resolve) =>
    question.set({
      ...asked,
      settle(answer) {
        question.set(null);
        resolve(answer);
      },
    }),
  );
}

export function cancelQuestion() {
  question.value?.settle(null);
}

/**
 * Enter answers, and Shift+Enter starts a line. A touch screen has no Shift+Enter, so there Enter
 * starts a line, and a button or Ctrl+Enter answers.
 * @param {{label: string, text?: string}} props
 */
export function TextField({ label, text = "" }) {
  /** @param {KeyboardEvent & {currentTarget: HTMLTextAreaElement}} event */
  function submitOnEnter(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    if (matchMedia("(pointer: coarse)").matches && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  }
  return (
    <label>
      {label}
      <textarea name="text" rows={3} defaultValue={text} onKeyDown={submitOnEnter} />
    </label>
  );
}

export function Dialog() {
  const asked = useCell(question);
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const element = dialog.current;
    if (asked) element?.showModal();
    // Closing it gives the focus back.
    return () => element?.close();
  }, [asked]);

  /** @param {SubmitEvent & {currentTarget: HTMLFormElement}} event */
  function submit(event) {
    event.preventDefault();
    asked?.settle(/** @type {Answer} */ (Object.fromEntries(new FormData(event.currentTarget))));
  }
  return (
    <dialog ref={dialog} aria-labelledby="question" onCancel={cancelQuestion}>
      {asked && (
        <form onSubmit={submit} key={asked}>
          <h2 id="question">{plain(asked.title)}</h2>
          {asked.body}
          <div class="buttons">
            <button type="button" onClick={cancelQuestion}>
              Cancel
            </button>
            <button class={asked.danger ? "danger solid" : "solid"}>{asked.yes}</button>
          </div>
        </form>
      )}
    </dialog>
  );
}
