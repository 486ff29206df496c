// Accepting and rejecting a preview, and what follows when its file has changed on disk.
/** @import { FileChanged, Merged, Pending, Shown } from "../common/types.js" */
/** @import { Corrections, Start, Work } from "../diff/corrections.jsx" */
import { CallError, overview } from "../common/daemon.js";
import { ask, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { FILE_CHANGED } from "../common/types.js";
import { isSameWork } from "../diff/corrections.jsx";
import { drafts, hasWork } from "../diff/drafts.js";
import { REASON } from "../diff/writing.jsx";

/**
 * @typedef {object} View
 * @property {Shown} shown
 * @property {Corrections} corrections
 * @property {(method: string, params: object) => Promise<void>} decide
 * @property {(merged: Merged & Start) => void} setMerged
 * @property {(conflicts: string[]) => void} setConflicts
 */

/**
 * What makes an accept let the rest of the turn through. A preview that the person has worked on
 * goes on waiting.
 * @param {Pending[]} pending
 */
export function withTheRest(pending) {
  const spared = pending.filter(({ id }) => {
    const draft = drafts.value.get(href("preview", id));
    return draft && (hasWork(draft) || draft.typed);
  });
  return { rest: true, spared: spared.map(({ id }) => id) };
}

/**
 * Open the next preview, which is never a request: the same key may come again.
 * @param {Shown} decided
 * @param {(preview: Pending) => boolean} stillWaits
 */
function goOn({ id, patch }, stillWaits = () => true) {
  const left = overview.value?.previews.filter((it) => it.id !== id && stillWaits(it)) ?? [];
  const next = left.find((preview) => patch && preview.patch === patch) ?? left[0];
  if (location.hash === href("preview", id)) moveOn(...(next ? ["preview", next.id] : []));
}

/**
 * @param {View} view
 * @param {Work} work
 * @param {{rest?: boolean, force?: boolean}} fields
 * @returns {Promise<void>}
 */
export async function accept(view, work, fields) {
  const { shown, corrections, decide } = view;
  try {
    await decide("preview/accept", { revision: shown.revision, ...work, ...fields });
  } catch (failure) {
    if (failure instanceof CallError && failure.code === FILE_CHANGED)
      return meetChange(failure, view, work, fields);
    if (failure instanceof CallError && failure.code === undefined) corrections.unanswered(work);
    throw failure;
  }
  corrections.delivered(work, true, true);
  // The overview may still list the previews that went through with this one.
  goOn(shown, fields.rest ? (it) => it.owner !== shown.owner : undefined);
}

/**
 * Show the merge with a file that has changed on disk, or ask whether to overwrite that.
 * @param {CallError} refusal
 * @param {View} view
 * @param {Work} work
 * @param {{rest?: boolean}} fields
 */
async function meetChange({ message, data }, view, work, fields) {
  const { corrections, setMerged, setConflicts } = view;
  const { merged, overwrites } = /** @type {FileChanged} */ (data);
  if (merged) {
    // The merge lacks what was typed while it was made, so it is asked for again.
    if (!isSameWork(corrections.work, work)) return accept(view, corrections.work, fields);
    setMerged({ ...merged, place: corrections.editor?.place });
    return say(`${message}. This is the merge; accept again to take it.`);
  }
  setConflicts([message]);
  const body = <p>That cannot be merged. Forcing overwrites {overwrites}.</p>;
  if (await ask({ title: message, body, yes: "Accept anyway", danger: true }))
    await accept(view, corrections.work, { ...fields, force: true });
}

/**
 * @param {View} view
 * @param {Work} work
 */
export async function reject({ shown, corrections, decide }, work) {
  const title = `Reject ${shown.display_path}?`;
  const answer = await corrections.ask(REASON, { title, yes: "Reject", danger: true });
  if (!answer) return;
  await decide("preview/reject", {
    revision: shown.revision,
    ...work,
    reason: answer.text.trim() || null,
  });
  corrections.delivered(work, false);
  goOn(shown);
}
