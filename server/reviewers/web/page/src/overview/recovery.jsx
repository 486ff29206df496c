// Corrections and comments whose preview ended without them.
/** @import { Draft } from "../diff/drafts.js" */
/** @import { Pending } from "../common/types.js" */
import { useCell } from "../common/cell.js";
import { linesOf } from "../diff/comments.js";
import { drafts, hasWork, keepDraft } from "../diff/drafts.js";
import { endings } from "./endings.jsx";
import { complain, say } from "../common/messages.jsx";
import { href } from "../common/route.js";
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
 * What is half written about a turn needs no recovery: the turn stays, and its dialog has the text.
 * @param {string} key
 * @param {Draft} draft
 */
const isInDialog = (key, draft) => key.startsWith(href("turn")) && !hasWork(draft);

/** @param {{pending: Pending[]}} props */
export function Recovery({ pending }) {
  const open = new Set(pending.map(({ id }) => href("preview", id)));
  // The key of a turn's file ends in its version.
  const isOpen = (/** @type {string} */ key) =>
    open.has(key) || key.replace(/\/\w+$/, "") === location.hash;
  const byKey = new Map([...useCell(endings)].map(([id, ending]) => [href("preview", id), ending]));
  const isAwaited = (/** @type {string} */ key, /** @type {Draft} */ draft) =>
    draft.accepted && byKey.get(key)?.last === false;
  const left = [...useCell(drafts)].filter(
    ([key, draft]) => !isOpen(key) && !isAwaited(key, draft) && !isInDialog(key, draft),
  );
  return left.map(([key, draft]) => (
    <section key={key} class="warning kept" aria-label="Corrections that were not applied">
      <p>
        Your corrections to <span class="path">{plain(draft.path)}</span>{" "}
        {draft.accepted ? "were accepted, and are still kept here." : "were not applied."}{" "}
        <small>{plain(byKey.get(key)?.text ?? "")}</small>
      </p>
      {key.startsWith(href("turn")) && (
        <a class="button" href={key.replace(/\/\w+$/, "")}>
          Go on
        </a>
      )}
      <Copy label="Copy them" text={draft.text} />
      <Copy label="Copy comments" text={remarks(draft)} />
      <button onClick={() => keepDraft(key, null)}>Discard</button>
    </section>
  ));
}
