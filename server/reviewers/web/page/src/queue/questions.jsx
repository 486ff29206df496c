// A request's questions. What is chosen and typed is in its draft, so it outlasts a reload.
/** @import { Question, Request } from "../common/types.js" */
import { useCell } from "../common/cell.js";
import { href } from "../common/route.js";
import { drafts, keepDraft } from "../diff/drafts.js";

/** @param {Request} request */
const draftOf = ({ id }) =>
  drafts.value.get(href("request", id)) ?? { version: 1, path: "the question", comments: [] };

/**
 * @param {Request} request
 * @param {number} index
 */
function answerTo(request, index) {
  const { chosen, typed } = draftOf(request);
  return { labels: chosen?.[index] ?? [], text: typed?.[index] ?? "" };
}

/**
 * For each question, the chosen labels and then any free text.
 * @param {Request} request
 */
export function answersTo(request) {
  return request.questions.map((_, index) => {
    const { labels, text } = answerTo(request, index);
    return text.trim() ? [...labels, text.trim()] : labels;
  });
}

/** @param {{request: Request, question: Question, index: number}} props */
function Asked({ request, question, index }) {
  const { options, multiple } = question;
  const { labels, text } = answerTo(request, index);
  /** @type {(field: "chosen" | "typed", value: string[] | string) => void} */
  function keep(field, value) {
    const draft = draftOf(request);
    const kept = Object.entries({ ...draft[field], [index]: value }).filter(([, it]) => it.length);
    keepDraft(href("request", request.id), { ...draft, [field]: Object.fromEntries(kept) });
  }
  /** @param {string} label A second click takes it back, also where only one may be chosen. */
  function toggle(label) {
    const isChosen = (/** @type {string} */ each) =>
      each === label ? !labels.includes(each) : multiple && labels.includes(each);
    keep("chosen", options.map((option) => option.label).filter(isChosen));
  }
  return (
    <fieldset disabled={request.acts.length === 0}>
      <legend>
        {question.header && <span class="tag">{question.header}</span>} {question.text}
      </legend>
      {options.map(({ label, description }) => (
        <label key={label} class="option">
          <input
            type={multiple ? "checkbox" : "radio"}
            name={`question ${index}`}
            checked={labels.includes(label)}
            onClick={() => toggle(label)}
          />
          <span>
            {label} <small>{description}</small>
          </span>
        </label>
      ))}
      <textarea
        aria-label="In your own words"
        placeholder="In your own words"
        rows={2}
        value={text}
        onInput={(event) => keep("typed", event.currentTarget.value)}
      />
    </fieldset>
  );
}

/** @param {{request: Request}} props */
export function Questions({ request }) {
  useCell(drafts);
  return request.questions.map((question, index) => (
    <Asked key={index} {...{ request, question, index }} />
  ));
}
