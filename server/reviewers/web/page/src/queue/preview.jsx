// A pending preview.
/** @import { Corrections, Start, Work } from "../diff/corrections.jsx" */
/** @import { FileChanged, Merged, Pending } from "../common/types.js" */
import { useLayoutEffect, useState } from "preact/hooks";
import { useCell } from "../common/cell.js";
import { isSameWork } from "../diff/corrections.jsx";
import { CallError, call, overview } from "../common/daemon.js";
import { Diff } from "../diff/diff.jsx";
import { drafts } from "../diff/drafts.js";
import { endings } from "../overview/endings.jsx";
import { ask, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { FILE_CHANGED } from "../common/types.js";
import { Loading, useCall, withLanguage } from "../common/widgets.jsx";
import { plain } from "../common/words.js";
import { REASON } from "../diff/writing.jsx";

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

/** @param {{id: string, pending: Pending[]}} props */
export function Preview({ id, pending }) {
  const draft = href("preview", id);
  // Stored corrections are shown over the revision that they were made to.
  const [revision] = useState(() => drafts.value.get(draft)?.revision ?? 0);
  const { value, error } = useCall("preview/show", { id, revision }, withLanguage);
  const [merged, setMerged] = useState(/** @type {(Merged & Start) | null} */ (null));
  const [conflicts, setConflicts] = useState(/** @type {string[]} */ ([]));
  // The overview tells of our own decision too, and may come before its reply.
  const [isDeciding, setDeciding] = useState(false);
  const ending = useCell(endings).get(id);
  const isOver = !isDeciding && !pending.some((preview) => preview.id === id);
  useLayoutEffect(() => {
    if (!isOver) return;
    say(ending ? `${ending.text}.` : "That preview is no longer pending.", ending?.warning);
    moveOn();
  }, [isOver, ending]);
  if (!value) return <Loading error={error} />;
  const shown = merged?.shown ?? value.shown;
  const index = pending.findIndex((preview) => preview.id === id);
  const patch = pending[index]?.patch;

  /**
   * @param {"accept" | "reject"} decision
   * @param {Work} work
   * @param {object} [fields]
   */
  async function send(decision, work, fields) {
    setDeciding(true);
    try {
      const result = await call(`preview/${decision}`, {
        id,
        revision: shown.revision,
        ...work,
        ...fields,
      });
      say(`${result.ending.text}.`, result.ending.warning);
    } catch (failure) {
      setDeciding(false);
      throw failure;
    }
    const left = overview.value?.previews.filter((preview) => preview.id !== id) ?? [];
    const next = left.find((preview) => patch && preview.patch === patch) ?? left[0];
    if (location.hash === draft) moveOn(...(next ? ["preview", next.id] : []));
    return work;
  }

  /**
   * @param {Work} work
   * @param {Corrections} corrections
   * @returns {Promise<Work | false>}
   */
  async function accept(work, corrections) {
    try {
      return await send("accept", work);
    } catch (failure) {
      if (!(failure instanceof CallError && failure.code === FILE_CHANGED)) throw failure;
      /** @type {FileChanged} */
      const changed = failure.data;
      if (changed.merged) {
        // The merge lacks what was typed while it was made, so it is asked for again.
        if (!isSameWork(corrections.work, work)) return accept(corrections.work, corrections);
        setConflicts([]);
        setMerged({ ...changed.merged, place: corrections.editor?.place });
        say(`${failure.message}. This is the merge; accept again to take it.`);
        return false;
      }
      setConflicts([failure.message]);
      const body = <p>That cannot be merged. Forcing overwrites {changed.overwrites}.</p>;
      const force = await ask({ title: failure.message, body, yes: "Accept anyway", danger: true });
      return force ? send("accept", corrections.work, { force: true }) : false;
    }
  }

  /**
   * @param {Work} work
   * @param {Corrections} corrections
   */
  async function reject(work, corrections) {
    const title = `Reject ${shown.display_path}?`;
    const answer = await corrections.ask(REASON, { title, yes: "Reject", danger: true });
    return answer ? send("reject", work, { reason: answer.text.trim() || null }) : false;
  }

  return (
    <Diff
      key={shown.revision}
      shown={shown}
      language={value.language}
      draft={draft}
      start={merged ?? undefined}
      back={href()}
      among={{ routes: pending.map((preview) => ["preview", preview.id]), index }}
      warnings={conflicts}
      yes={{ label: "Accept", run: accept, isWrittenLater: true }}
      no={{ label: "Reject…", run: reject }}
    >
      {patch && <Patch others={pending.filter((it) => it.patch === patch && it.id !== id)} />}
    </Diff>
  );
}
