// A pending preview.
/** @import { Work } from "./corrections.jsx" */
/** @import { Pending } from "./types.js" */
import { useLayoutEffect, useState } from "preact/hooks";
import { CallError, call, overview } from "./daemon.js";
import { Diff } from "./diff.jsx";
import { TextField, ask, say } from "./messages.jsx";
import { Loading, useCall, withLanguage } from "./widgets.jsx";
import { href, moveOn } from "./route.js";
import { FILE_CHANGED } from "./types.js";

/** @param {{id: string, pending: Pending[]}} props */
export function Preview({ id, pending }) {
  const { value, error } = useCall("preview/show", { id }, withLanguage);
  // The overview tells of our own decision too, and may come before its reply.
  const [isOurs, setOurs] = useState(false);
  const isOver = !isOurs && !pending.some((preview) => preview.id === id);
  const name = value?.shown.display_path ?? "That preview";
  useLayoutEffect(() => {
    if (!isOver) return;
    say(`${name} was decided elsewhere, withdrawn, or dropped as the daemon stopped.`);
    moveOn();
  }, [isOver, name]);
  if (!value) return <Loading error={error} />;
  const { shown } = value;

  /**
   * @param {"accept" | "reject"} decision
   * @param {object} fields
   */
  async function send(decision, fields) {
    setOurs(true);
    try {
      await call(`preview/${decision}`, { id, ...fields });
    } catch (failure) {
      setOurs(false);
      throw failure;
    }
    say(`${decision === "accept" ? "Accepted" : "Rejected"} ${name}.`);
    const next = overview.value?.previews.find((preview) => preview.id !== id);
    if (location.hash === href("preview", id)) moveOn(...(next ? ["preview", next.id] : []));
    return true;
  }

  /** @param {Work} work */
  async function accept(work) {
    if (work.text === shown.old) return reject(work, "Every change is dropped. Reject");
    try {
      return await send("accept", work);
    } catch (failure) {
      if (!(failure instanceof CallError && failure.code === FILE_CHANGED)) throw failure;
      const body = <p>The agent will write over that change, which this diff does not show.</p>;
      const force = await ask({ title: failure.message, body, yes: "Accept anyway", danger: true });
      return force ? send("accept", { ...work, force: true }) : false;
    }
  }

  /** @param {Work} work */
  async function reject({ comments }, verb = "Reject") {
    const body = <TextField label="Reason, for the model (optional)" />;
    const answer = await ask({ title: `${verb} ${name}?`, body, yes: "Reject", danger: true });
    return answer ? send("reject", { reason: answer.text.trim() || null, comments }) : false;
  }

  return (
    <Diff
      {...value}
      draft={href("preview", id)}
      back={href()}
      workspace={pending.find((preview) => preview.id === id)?.workspace}
      yes={{ label: "Accept", run: accept }}
      no={{ label: "Reject…", run: reject }}
    />
  );
}
