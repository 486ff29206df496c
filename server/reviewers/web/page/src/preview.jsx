// A pending preview.
/** @import { Work } from "./corrections.jsx" */
/** @import { FileChanged, Merged, Pending } from "./types.js" */
import { useLayoutEffect, useState } from "preact/hooks";
import { useCell } from "./cell.js";
import { CallError, call, overview } from "./daemon.js";
import { Diff } from "./diff.jsx";
import { drafts } from "./drafts.js";
import { endings } from "./endings.jsx";
import { TextField, ask, say } from "./messages.jsx";
import { href, moveOn } from "./route.js";
import { FILE_CHANGED } from "./types.js";
import { Loading, useCall, withLanguage } from "./widgets.jsx";

/** @param {{id: string, pending: Pending[]}} props */
export function Preview({ id, pending }) {
  const draft = href("preview", id);
  // Stored corrections are shown over the revision that they were made to.
  const [revision] = useState(() => drafts.value.get(draft)?.revision ?? 0);
  const { value, error } = useCall("preview/show", { id, revision }, withLanguage);
  const [merged, setMerged] = useState(/** @type {Merged | null} */ (null));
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

  /**
   * @param {"accept" | "reject"} decision
   * @param {object} fields
   */
  async function send(decision, fields) {
    setDeciding(true);
    try {
      const result = await call(`preview/${decision}`, { id, ...fields });
      say(`${result.ending.text}.`, result.ending.warning);
    } catch (failure) {
      setDeciding(false);
      throw failure;
    }
    const next = overview.value?.previews.find((preview) => preview.id !== id);
    if (location.hash === draft) moveOn(...(next ? ["preview", next.id] : []));
    return true;
  }

  /** @param {Work} work */
  async function accept(work) {
    const fields = { ...work, revision: shown.revision };
    try {
      return await send("accept", fields);
    } catch (failure) {
      if (!(failure instanceof CallError && failure.code === FILE_CHANGED)) throw failure;
      /** @type {FileChanged} */
      const changed = failure.data;
      if (changed.merged) {
        setMerged(changed.merged);
        say(`${failure.message}. This is the merge; accept again to take it.`);
        return false;
      }
      const body = <p>That cannot be merged. Forcing overwrites {changed.overwrites}.</p>;
      const force = await ask({ title: failure.message, body, yes: "Accept anyway", danger: true });
      return force ? send("accept", { ...fields, force: true }) : false;
    }
  }

  /** @param {Work} work */
  async function reject({ comments }) {
    const body = <TextField label="Reason, for the model (optional)" />;
    const title = `Reject ${shown.display_path}?`;
    const answer = await ask({ title, body, yes: "Reject", danger: true });
    return answer ? send("reject", { reason: answer.text.trim() || null, comments }) : false;
  }

  return (
    <Diff
      key={shown.revision}
      shown={shown}
      language={value.language}
      draft={draft}
      start={merged ?? undefined}
      back={href()}
      yes={{ label: "Accept", run: accept, isWrittenLater: true }}
      no={{ label: "Reject…", run: reject }}
    />
  );
}
