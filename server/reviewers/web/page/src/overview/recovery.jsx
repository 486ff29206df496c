// Corrections and comments whose preview or request ended without them.
/** @import { Draft } from "../diff/drafts.js" */
/** @import { Overview } from "../common/types.js" */
import { useCell } from "../common/cell.js";
import { linesOf } from "../diff/comments.js";
import { drafts, hasWork, keepDraft } from "../diff/drafts.js";
import { endings } from "./endings.jsx";
import { complain, say } from "../common/messages.jsx";
import { segmentsOf } from "../common/route.js";
import { plain } from "../common/words.js";

/** @param {{label: string, text?: string}} props */
function Copy({ label, text }) {
  const copy = (/** @type {string} */ all) =>
    navigator.clipboard.writeText(all).then(() => say("Copied."), complain);
  return text === undefined ? null : <button onClick={() => copy(text)}>{label}</button>;
}

/**
 * The comments, and what was half written. They are copied apart from the text, which is code.
 * @param {Draft} draft
 */
function remarks({ comments, typed = {} }) {
  const written = comments.map((comment) => `Comment on ${linesOf(comment)}: ${comment.text}`);
  return [...written, ...Object.values(typed)].join("\n") || undefined;
}

/**
 * A review needs no recovery: its work is on the way to the daemon, and its dialogs keep what is
 * half written.
 * @param {string} key
 * @param {Draft} draft
 */
const isInReview = (key, draft) =>
  draft.file || (["review", "turn"].includes(segmentsOf(key)[0]) && !hasWork(draft));

/** @param {{overview: Overview}} props */
export function Recovery({ overview: { previews, requests } }) {
  const pending = new Set([...previews, ...requests].map(({ id }) => id));
  const known = useCell(endings);
  const endingOf = (/** @type {string} */ key) => known.get(segmentsOf(key)[1]);
  const left = [...useCell(drafts)].filter(([key, draft]) => {
    const isAwaited = draft.accepted && endingOf(key)?.last === false;
    const hasWords = draft.text !== undefined || remarks(draft);
    return hasWords && !pending.has(segmentsOf(key)[1]) && !isAwaited && !isInReview(key, draft);
  });
  return left.map(([key, draft]) => (
    <section key={key} class="warning kept" aria-label="Corrections that were not applied">
      <p>
        Your corrections to <span class="path">{plain(draft.path)}</span>{" "}
        {draft.accepted ? "were accepted, and are still kept here." : "were not applied."}{" "}
        <small>{plain(endingOf(key)?.text ?? "")}</small>
      </p>
      <Copy label="Copy them" text={draft.text} />
      <Copy label="Copy comments" text={remarks(draft)} />
      <button onClick={() => keepDraft(key, null)}>Discard</button>
    </section>
  ));
}
