// The ways to decide one file of a review: reading on, staging, keeping and undoing.
/** @import { Undone } from "../common/types.js" */
/** @import { Choice } from "../diff/diff.jsx" */
/** @import { File } from "./file.jsx" */
/** @import { Reading } from "./reading.js" */
import { call } from "../common/daemon.js";
import { ask, say } from "../common/messages.jsx";
import { moveOn } from "../common/route.js";
import { counted, plain } from "../common/words.js";
import { REASON, forgetTyped } from "../diff/writing.jsx";
import { setAside } from "./handover.js";
import { perform } from "./listing.jsx";
import { routeOf } from "./scopes.js";

/** @typedef {{reading: Reading, show(file: File): void}} View `show` opens a newer version. */

/**
 * Send a decision, and go where the daemon says that the review goes on.
 * @param {View} view
 * @param {{action: string, hunks?: number[], text?: string, reason?: string | null}} fields
 */
async function decide({ reading, show }, fields) {
  const { scope, name, version, question } = reading.file;
  const here = location.hash;
  await reading.store();
  const uncertain = Boolean(question);
  const file = { scope, name, version, shown_id: reading.shownId };
  /** @type {Undone} */
  const done = await call("review/decide", { ...file, uncertain, ...fields });
  say(`${done.summary}.`, !done.is_whole);
  if (location.hash !== here) return;
  if (done.next !== name) return moveOn(...routeOf(scope), ...(done.next ? [done.next] : []));
  const changed = await reading.follow();
  if (changed) show(changed);
  else reading.goToUnread();
}

/** @param {Reading} reading */
const doubtOf = ({ file: { question } }) => question && <p>{plain(question)}</p>;

/**
 * @param {View} view
 * @param {"keep" | "stage"} action
 * @param {string} [text]
 */
async function keep(view, action, text) {
  const body = doubtOf(view.reading);
  const asked = { title: `Write your version of ${view.reading.file.name}?`, body, yes: "Write" };
  if (text === undefined || !body || (await ask(asked))) await decide(view, { action, text });
}

/**
 * A hunk counts as read, or is staged, only once its end has been on the screen.
 * @param {View} view
 * @param {"read" | "stage"} action
 * @param {number} [index]
 */
async function decideHunk(view, action, index) {
  if (index === undefined) say("Put the cursor in a hunk first.");
  else if (!view.reading.scrollThrough(index)) await decide(view, { action, hunks: [index] });
}

/** @param {View} view */
async function readOn(view) {
  const { reading } = view;
  const index = reading.hunkAtCursor();
  if (index !== undefined && reading.isUnread(index)) await decideHunk(view, "read", index);
  else if (!reading.goToUnread()) await decide(view, { action: "read" });
}

/**
 * @param {View} view
 * @param {string} [text] The undo discards these corrections, so they are kept to be copied.
 */
async function undo(view, text) {
  const { reading } = view;
  const { draft, shown } = reading.props;
  const words = { title: `Undo ${reading.file.name}?`, yes: "Undo" };
  const answer = await reading.ask(REASON, { ...words, body: doubtOf(reading), danger: true });
  if (!answer) return;
  await decide(view, { action: "undo", reason: answer.text.trim() || null });
  forgetTyped(draft, REASON.name);
  if (text !== undefined) setAside({ version: 1, path: shown.path, text, comments: [] });
}

/**
 * @param {View} view
 * @param {number} comments How many wait for the model.
 * @returns {Choice[]}
 */
export function choicesFor(view, comments) {
  const { reading } = view;
  const stageHunk = () => decideHunk(view, "stage", reading.hunkAtCursor());
  /** @type {Choice} */
  const send = {
    label: `Send ${counted(comments, "comment")} now`,
    look: "tool",
    run: () => reading.store().then(() => perform("review/send", { scope: reading.file.scope })),
  };
  return [
    { label: "Stage hunk", key: "s", look: "tool", run: stageHunk },
    { label: "Stage file", key: "S", look: "tool", run: ({ text }) => keep(view, "stage", text) },
    ...(comments > 0 ? [send] : []),
    { label: "Undo file…", key: "r", look: "danger", run: ({ text }) => undo(view, text) },
    { label: "Next unread", key: "m", run: () => readOn(view) },
    {
      label: "Keep",
      key: "Control+Enter",
      look: "solid",
      run: (it) => keep(view, "keep", it.text),
    },
  ];
}
