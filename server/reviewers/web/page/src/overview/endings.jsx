// What became of previews and requests, and the daemon's notices. The daemon words both, and the page lists them.
/** @import { Ending, Overview } from "../common/types.js" */
import { Cell, useCell } from "../common/cell.js";
import { connection, overview } from "../common/daemon.js";
import { drafts, keepDraft } from "../diff/drafts.js";
import { say } from "../common/messages.jsx";
import { href } from "../common/route.js";
import { plain } from "../common/words.js";

const KEPT_ENDINGS = 1000;
const LISTED = 8;
const THIS_REVIEWER = "the web page";

/** @typedef {{key: unknown, kind?: string, text: string, warning: boolean, turn?: string}} Item */

/** The latest ending of each preview, by its id. */
export const endings = new Cell(/** @type {Map<string, Ending>} */ (new Map()));
/** Endings and notices, newest first. */
const recent = new Cell(/** @type {Item[]} */ ([]));

/** @param {Item} item It replaces an earlier one with the same key. */
function list(item) {
  recent.set([item, ...recent.value.filter(({ key }) => key !== item.key)].slice(0, LISTED));
}

/**
 * The previews and requests that were under way, and that a daemon does not know on connecting. They were lost
 * with an earlier daemon, which is the one ending that no daemon can word.
 * @param {Overview} all
 * @param {Map<string, string>} underWay Their names, by id.
 * @returns {Ending[]}
 */
function lost(all, underWay) {
  const known = new Set([...all.previews, ...all.requests, ...all.endings].map(({ id }) => id));
  return [...underWay]
    .filter(([id]) => !known.has(id))
    .map(([id, name]) => {
      const words =
        endings.value.get(id)?.kind === "accepted"
          ? "was accepted, but the daemon ended before it saw the write"
          : "was lost with the daemon";
      return { id, kind: "lost", text: `${name} ${words}`, warning: true, last: true };
    });
}

/**
 * Settle the drafts whose accept got no reply. A preview that still waits never had that accept.
 * @param {Overview} all
 */
function settleSent(all) {
  const pending = new Set(all.previews.map(({ id }) => id));
  for (const id of [...pending, ...endings.value.keys()]) {
    const key = href("preview", id);
    const draft = drafts.value.get(key);
    const accepted = !pending.has(id) && endings.value.get(id)?.where === THIS_REVIEWER;
    if (draft?.sent) keepDraft(key, { ...draft, sent: undefined, accepted });
  }
}

/** Remove the drafts that were accepted and are now written. */
export function discardWritten() {
  for (const { id, kind } of endings.value.values()) {
    const key = href("preview", id);
    if (kind === "written" && drafts.value.get(key)?.accepted) keepDraft(key, null);
  }
}

/** Take in the endings and notices of each overview. */
export function followEndings() {
  /** @type {Map<string, string>} */
  const underWay = new Map();
  overview.follow(() => {
    const all = overview.value;
    if (!all) return;
    // A connection's first overview repeats all the endings that the daemon remembers.
    const isFirst = connection.value !== "connected";
    const latest = new Map(endings.value);
    for (const ending of [...all.endings, ...(isFirst ? lost(all, underWay) : [])]) {
      if (latest.get(ending.id)?.text === ending.text) continue;
      latest.set(ending.id, ending);
      list({ ...ending, key: ending.id });
      if (ending.warning && (!isFirst || underWay.has(ending.id))) say(`${ending.text}.`, true);
      if (ending.last) underWay.delete(ending.id);
    }
    for (const notice of all.notices) {
      list({ ...notice, key: notice, turn: notice.command?.match(/^turn (\S+)$/)?.[1] });
      if (notice.warning) say(notice.text, true);
    }
    for (const { id, display_path: name } of all.previews) underWay.set(id, name);
    for (const { id, kind, short_owner: owner } of all.requests)
      underWay.set(id, `The ${kind} of ${owner}`);
    endings.set(new Map([...latest].slice(-KEPT_ENDINGS)));
    settleSent(all);
    discardWritten();
  });
}

export function Recent() {
  const items = useCell(recent);
  return items.length === 0 ? null : (
    <section class="workspace">
      <h2>Recent</h2>
      <ul class="rows recent" aria-label="Recent">
        {items.map(({ key, kind, text, warning, turn }) => (
          <li key={key} class={warning ? "warning" : kind}>
            {turn ? <a href={href("turn", turn)}>{plain(text)}</a> : plain(text)}
          </li>
        ))}
      </ul>
    </section>
  );
}
