// Corrections and comments whose preview ended without them.
/** @import { Draft } from "./drafts.js" */
/** @import { Pending } from "./types.js" */
import { useCell } from "./cell.js";
import { drafts, keepDraft } from "./drafts.js";
import { endings } from "./endings.jsx";
import { complain, say } from "./messages.jsx";
import { href } from "./route.js";
import { plain } from "./words.js";

/** @param {Draft} draft */
async function copy({ text = "", comments }) {
  const notes = comments.map((comment) => `\nComment on line ${comment.line}: ${comment.text}\n`);
  await navigator.clipboard.writeText(text + notes.join(""));
  say("Copied.");
}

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
    ([key, draft]) => !isOpen(key) && !isAwaited(key, draft),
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
      <button onClick={() => copy(draft).catch(complain)}>Copy them</button>
      <button onClick={() => keepDraft(key, null)}>Discard</button>
    </section>
  ));
}
