// Keeps corrections and comments in the page's storage, until they are written or 30 days old.
/** @import { Comment, Scope } from "../common/types.js" */
import { Cell } from "../common/cell.js";
import { say } from "../common/messages.jsx";

/**
 * @typedef {object} Draft
 * @property {1} version Of this format.
 * @property {string} path
 * @property {string} [text] Absent if the text is untouched.
 * @property {Comment[]} comments
 * @property {number} [revision] The revision of the preview that `text` corrects.
 * @property {boolean} [accepted] An accept has carried it, and its write is awaited.
 * @property {boolean} [sent] An accept was carrying it when the connection broke.
 * @property {string} [proposal] A digest of the diff that it corrects.
 * @property {Record<string, string>} [typed] Half-written comments and reasons, by their question.
 * @property {Record<string, string[]>} [chosen] The options chosen so far, by a question's number.
 * @property {{scope: Scope, name: string, version: string, shown_id?: string, removed?: string[]}}
 *   [file] The file of
 *   a review, while the daemon has yet to store this work. `removed` has the ids of comments.
 * @property {number} [time] When it was stored, in seconds since 1970.
 */

const PREFIX = "draft:";
const KEPT_SECONDS = 30 * 24 * 3600;
const PRUNE_MILLISECONDS = 3600_000;
/** @type {Map<string, Draft>} Those that the storage had no room for. */
const unstored = new Map();

const now = () => Math.floor(Date.now() / 1000);

/**
 * @param {string} value
 * @returns {Draft | null} Null if it is damaged, or from a later release.
 */
function parse(value) {
  try {
    const draft = JSON.parse(value);
    return draft.version === 1 ? draft : null;
  } catch (error) {
    console.warn("A kept correction is damaged.", error);
    return null;
  }
}

function read() {
  /** @type {Map<string, Draft>} */
  const stored = new Map();
  for (const [key, value] of Object.entries(localStorage)) {
    const draft = key.startsWith(PREFIX) && parse(value);
    if (draft) stored.set(key.slice(PREFIX.length), draft);
  }
  return new Map([...stored, ...unstored]);
}

/** By the address of their preview or request. A review's file goes by its path. */
export const drafts = new Cell(read());

/** @param {Draft} draft */
export const hasWork = ({ text, comments }) => text !== undefined || comments.length > 0;

/**
 * @param {string} key
 * @param {Draft | null} draft Null removes it, and so does one that holds nothing.
 */
export function keepDraft(key, draft) {
  unstored.delete(key);
  try {
    if (
      draft &&
      (hasWork(draft) || draft.file || Object.keys({ ...draft.typed, ...draft.chosen })[0])
    )
      localStorage.setItem(PREFIX + key, JSON.stringify({ ...draft, time: now() }));
    else localStorage.removeItem(PREFIX + key);
  } catch (error) {
    if (draft) unstored.set(key, draft);
    say(`Your corrections last only while this tab is open: ${error}`, true);
  }
  drafts.set(read());
}

/** Remove the drafts that are past their time. One that was stored without a time starts now. */
function prune() {
  for (const [key, draft] of drafts.value) {
    if (unstored.has(key)) continue;
    if (draft.time === undefined) keepDraft(key, draft);
    else if (now() - draft.time > KEPT_SECONDS) keepDraft(key, null);
  }
}

prune();
setInterval(prune, PRUNE_MILLISECONDS);
addEventListener("storage", () => drafts.set(read()));
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());
