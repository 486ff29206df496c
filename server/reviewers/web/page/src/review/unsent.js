// The corrections and comments on a turn's files that no decision has carried yet.
//
// A draft belongs to one version of a file. If the agent changes the file again, the comments move
// to the new version. The corrected text would undo that change, so it stays behind to be copied.
/** @import { Draft } from "../diff/drafts.js" */
/** @import { Shown, TurnFile, TurnFiles } from "../common/types.js" */
import { atItsQuote } from "../diff/comments.js";
import { call } from "../common/daemon.js";
import { drafts, hasWork, keepDraft } from "../diff/drafts.js";
import { documentOf } from "../diff/editor.js";
import { href } from "../common/route.js";

/**
 * @typedef {{name: string, version: string}} Version
 * @typedef {{file: TurnFile, key: string, draft: Draft}} Unsent What was done to one file.
 */

/**
 * @param {string} turn
 * @param {Version} file
 */
export const draftKey = (turn, { name, version }) => href("turn", turn, name, version);

/**
 * The drafts of the file's other versions that have comments, or something half written.
 * @param {string} turn
 * @param {Version} file
 */
function outdated(turn, file) {
  const prefix = `${href("turn", turn, file.name)}/`;
  return [...drafts.value].filter(
    ([key, { comments, typed }]) =>
      key.startsWith(prefix) && key !== draftKey(turn, file) && (comments.length > 0 || typed),
  );
}

/**
 * The corrections that an undo of their file left behind are kept only to be copied.
 * @param {TurnFile} file
 * @param {Draft} draft
 */
const isUnsent = ({ review }, draft) =>
  review === "undone" ? draft.comments.length > 0 : hasWork(draft);

/**
 * @param {string} turn
 * @param {TurnFile} file
 */
export function hasUnsentWork(turn, file) {
  const draft = drafts.value.get(draftKey(turn, file));
  if (draft && isUnsent(file, draft)) return true;
  return outdated(turn, file).some(([, it]) => it.comments[0]);
}

/**
 * Move the comments on a file's other versions to the version that is shown.
 * @param {string} turn
 * @param {string} name
 * @param {Shown} shown
 */
export function moveComments(turn, name, shown) {
  const file = { name, version: shown.turn?.version ?? "" };
  const key = draftKey(turn, file);
  for (const [oldKey, old] of outdated(turn, file)) {
    const draft = drafts.value.get(key) ?? { version: 1, path: shown.path, comments: [] };
    const doc = documentOf(draft.text ?? shown.new);
    const comments = [...draft.comments, ...old.comments.map((it) => atItsQuote(it, doc))];
    keepDraft(key, { ...draft, comments, typed: { ...old.typed, ...draft.typed } });
    keepDraft(oldKey, { ...old, comments: [], typed: undefined });
  }
}

/**
 * @param {TurnFiles} listed
 * @returns {Promise<Unsent[]>}
 */
export async function unsentWork({ turn: { id }, files }) {
  const moves = files
    .filter((file) => outdated(id, file).length > 0)
    .map(async ({ name }) => moveComments(id, name, await call("turn/show", { turn: id, name })));
  await Promise.all(moves);
  return files.flatMap((file) => {
    const key = draftKey(id, file);
    const draft = drafts.value.get(key);
    return draft && isUnsent(file, draft) ? [{ file, key, draft }] : [];
  });
}
