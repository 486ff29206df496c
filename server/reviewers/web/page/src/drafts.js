// Keeps corrections and comments in the page's storage until a decision has carried them.
/** @import { Comment } from "./types.js" */
import { Cell } from "./cell.js";
import { say } from "./messages.jsx";

/** @typedef {{version: 1, path: string, text?: string, comments: Comment[]}} Draft */

const PREFIX = "draft:";
/** @type {Map<string, Draft>} Those that the storage had no room for. */
const unstored = new Map();

function read() {
  const stored = Object.entries(localStorage).filter(([key]) => key.startsWith(PREFIX));
  /** @type {[string, Draft][]} */
  const all = stored.map(([key, value]) => [key.slice(PREFIX.length), JSON.parse(value)]);
  return new Map([...all.filter(([, draft]) => draft.version === 1), ...unstored]);
}

/** By the address of their view. */
export const drafts = new Cell(read());

/**
 * @param {string} key
 * @param {Draft | null} draft
 */
export function keepDraft(key, draft) {
  unstored.delete(key);
  try {
    if (draft) localStorage.setItem(PREFIX + key, JSON.stringify(draft));
    else localStorage.removeItem(PREFIX + key);
  } catch (error) {
    if (draft) unstored.set(key, draft);
    say(`Your corrections last only while this tab is open: ${error}`, true);
  }
  drafts.set(read());
}

addEventListener("storage", () => drafts.set(read()));
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());
