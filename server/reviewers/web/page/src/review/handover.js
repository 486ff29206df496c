// Hands the person's work on a review's files over to the daemon, which stores it for all reviewers.
//
// The work is first a draft that names its `file`, so neither a reload nor a lost connection loses
// it. The draft goes once the daemon has it. One that the daemon refuses stays, to be copied.
/** @import { CallError } from "../common/daemon.js" */
/** @import { Draft } from "../diff/drafts.js" */
import { call, connection } from "../common/daemon.js";
import { complain } from "../common/messages.jsx";
import { href, segmentsOf } from "../common/route.js";
import { drafts, hasWork, keepDraft } from "../diff/drafts.js";

/**
 * Keep work that the daemon does not have, for the overview to offer.
 * @param {Draft} draft
 */
export function setAside({ path, text, comments }) {
  keepDraft(href("aside", crypto.randomUUID()), { version: 1, path, text, comments });
}

/**
 * @param {string} key
 * @param {Draft} draft
 */
async function handOverOne(key, draft) {
  const { file, text, comments } = draft;
  const refusal = await call("review/decide", { ...file, action: "leave", text, comments }).then(
    () => undefined,
    (/** @type {CallError} */ error) => (error.code ? error : Promise.reject(error)),
  );
  const now = drafts.value.get(key);
  const work = (/** @type {Draft} */ it) => JSON.stringify([it.file, it.text, it.comments]);
  // Newer work has a turn of its own.
  if (!now || work(now) !== work(draft)) return;
  keepDraft(key, { version: 1, path: now.path, comments: [], typed: now.typed });
  if (!refusal) return;
  setAside(draft);
  complain(refusal);
}

/** Hand over all that waits. It fails only if the daemon cannot be reached. */
export function handOver() {
  // The lock keeps the drafts in order, also among tabs.
  return navigator.locks.request("handover", async () => {
    for (const [key, draft] of drafts.value) if (draft.file) await handOverOne(key, draft);
  });
}

/** The first release kept a turn's work in the browser alone, under the file's address. */
function adoptReleased() {
  for (const [key, draft] of drafts.value) {
    const [kind, turn, name, version] = segmentsOf(key);
    if (kind !== "turn" || !version || draft.file || !hasWork(draft)) continue;
    const comments = draft.comments.map((it) => ({ ...it, id: crypto.randomUUID() }));
    keepDraft(key, { ...draft, comments, file: { scope: { kind, turn }, name, version } });
  }
}

export function keepHandingOver() {
  adoptReleased();
  function update() {
    const isDue = [...drafts.value.values()].some((draft) => draft.file);
    if (isDue && connection.value === "connected")
      handOver().catch((error) => console.warn("The work is handed over later.", error));
  }
  for (const cell of [drafts, connection]) cell.follow(update);
}
