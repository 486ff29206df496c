// A pending preview.
/** @import { Extension } from "@codemirror/state" */
/** @import { FileChanged, Merged, Pending, Shown } from "../common/types.js" */
/** @import { Start, Work } from "../diff/corrections.jsx" */
import { useMemo, useState } from "preact/hooks";
import { CallError, overview } from "../common/daemon.js";
import { ask, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { FILE_CHANGED } from "../common/types.js";
import { FileFacts, Loading, useCall, withLanguage } from "../common/widgets.jsx";
import { plain } from "../common/words.js";
import { Corrections, isSameWork } from "../diff/corrections.jsx";
import { Diff } from "../diff/diff.jsx";
import { drafts, hasWork } from "../diff/drafts.js";
import { Explanation } from "../diff/explanation.jsx";
import { REASON } from "../diff/writing.jsx";
import { useDeciding } from "./deciding.js";

/** @param {{others: Pending[]}} props */
function Patch({ others }) {
  return (
    <p class="note">
      One patch. What you accept is written once all its files are decided.
      {others.length > 0 && " Also waiting:"}
      {others.map(({ id, display_path: name }) => (
        <a key={id} class="path" href={href("preview", id)}>
          {plain(name)}
        </a>
      ))}
    </p>
  );
}

/**
 * What makes an accept let the rest of the turn through. A preview that the person has worked on
 * goes on waiting.
 * @param {Pending[]} pending
 */
function withTheRest(pending) {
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

/** @param {{id: string, pending: Pending[]}} props */
export function Preview({ id, pending }) {
  // Stored corrections are shown over the revision that they were made to.
  const [revision] = useState(() => drafts.value.get(href("preview", id))?.revision ?? 0);
  const { value, error } = useCall("preview/show", { id, revision }, withLanguage);
  const [merged, setMerged] = useState(/** @type {(Merged & Start) | undefined} */ (undefined));
  const decide = useDeciding("preview", id, pending);
  if (!value) return <Loading error={error} />;
  const shown = merged?.shown ?? value.shown;
  const props = { shown, language: value.language, start: merged, pending, decide, setMerged };
  return <Revision key={shown.revision} {...props} />;
}

/**
 * @typedef {object} Props
 * @property {Shown} shown
 * @property {Extension} language
 * @property {Start} [start]
 * @property {Pending[]} pending
 * @property {ReturnType<typeof useDeciding>} decide
 * @property {(merged: Merged & Start) => void} setMerged
 */

/** @param {Props} props */
function Revision({ shown, language, start, pending, decide, setMerged }) {
  const { id, revision, patch } = shown;
  const corrections = useMemo(
    () => new Corrections({ shown, language, draft: href("preview", id), start }),
    [shown, language, id, start],
  );
  const [conflicts, setConflicts] = useState(/** @type {string[]} */ ([]));

  /**
   * @param {Work} work
   * @param {{rest?: boolean, force?: boolean}} fields
   * @returns {Promise<void>}
   */
  async function accept(work, fields) {
    try {
      await decide("preview/accept", { revision, ...work, ...fields });
    } catch (failure) {
      if (failure instanceof CallError && failure.code === FILE_CHANGED)
        return meetChange(failure, work, fields);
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
   * @param {Work} work
   * @param {{rest?: boolean}} fields
   */
  async function meetChange({ message, data }, work, fields) {
    const { merged, overwrites } = /** @type {FileChanged} */ (data);
    if (merged) {
      // The merge lacks what was typed while it was made, so it is asked for again.
      if (!isSameWork(corrections.work, work)) return accept(corrections.work, fields);
      setMerged({ ...merged, place: corrections.editor?.place });
      return say(`${message}. This is the merge; accept again to take it.`);
    }
    setConflicts([message]);
    const body = <p>That cannot be merged. Forcing overwrites {overwrites}.</p>;
    if (await ask({ title: message, body, yes: "Accept anyway", danger: true }))
      await accept(corrections.work, { ...fields, force: true });
  }

  /** @param {Work} work */
  async function reject(work) {
    const title = `Reject ${shown.display_path}?`;
    const answer = await corrections.ask(REASON, { title, yes: "Reject", danger: true });
    if (!answer) return;
    await decide("preview/reject", { revision, ...work, reason: answer.text.trim() || null });
    corrections.delivered(work, false);
    goOn(shown);
  }

  const others = pending.filter((it) => it.id !== id);
  return (
    <Diff
      corrections={corrections}
      title={shown.display_path}
      back={href()}
      facts={<FileFacts shown={shown} />}
      among={{
        routes: pending.map((preview) => ["preview", preview.id]),
        index: pending.findIndex((preview) => preview.id === id),
      }}
      warnings={[...conflicts, ...shown.warnings]}
      choices={[
        { label: "Reject…", key: "r", look: "danger", run: reject },
        { label: "Accept", key: "Control+Enter", look: "solid", run: (work) => accept(work, {}) },
        {
          label: "Accept the rest",
          key: "Control+Shift+Enter",
          run: (work) => accept(work, withTheRest(others)),
        },
      ]}
    >
      <Explanation shown={shown} />
      {patch && <Patch others={others.filter((it) => it.patch === patch)} />}
    </Diff>
  );
}
