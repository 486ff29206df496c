// A review's list of files, in any scope. The daemon has the rules and the words for what is decided.
/** @import { Done, ListedFile, Listing, Scope } from "../common/types.js" */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../common/daemon.js";
import { useKeys } from "../common/keys.js";
import { ask, say } from "../common/messages.jsx";
import { href } from "../common/route.js";
import { Action, Counts, Header, Loading, StatusTag } from "../common/widgets.jsx";
import { counted, plain, when } from "../common/words.js";
import { handOver } from "./handover.js";
import { routeOf, useListing } from "./scopes.js";
import { ScopeLinks } from "./links.jsx";
import { report, rewind, undoAll } from "./undoing.jsx";

/** @type {Map<string, {top?: number, name?: string}>} By address: a list's scroll and last file. */
export const places = new Map();

/** @param {Listing} listing */
async function keepAll({ scope, version }) {
  await handOver();
  /** @type {Listing} The rows on show may lack a correction that has only now been stored. */
  const { files } = await call("review/files", { scope, looks: false });
  const body = files.flatMap(({ name, question, is_corrected: isCorrected }) =>
    question && isCorrected ? [<p key={name}>{plain(question)}</p>] : [],
  );
  const uncertain = body.length > 0;
  const question = { title: "Write your versions?", body, yes: "Write", danger: true };
  if (uncertain && !(await ask(question))) return;
  say(`${(await call("review/keep", { scope, version, uncertain })).summary}.`);
}

/**
 * @param {"review/stage" | "review/send"} method
 * @param {object} params
 */
export async function perform(method, params) {
  await handOver();
  /** @type {Done} */
  const done = await call(method, params);
  report(done.summary, done.left_out);
}

/** @param {{scope: Scope, files: ListedFile[], label: string}} props */
function Rows({ scope, files, label }) {
  return (
    <ul class="rows" aria-label={label}>
      {files.map((file) => (
        <li key={file.name}>
          <a href={href(...routeOf(scope), file.name)} class={file.review ? "" : "unread"}>
            <span class="path">{plain(file.name)}</span>
            <StatusTag status={file.status} />
            <small>
              <Counts {...file} />{" "}
              {plain([...file.labels, ...(file.review ? [] : ["unreviewed"])].join(" · "))}
            </small>
          </a>
        </li>
      ))}
    </ul>
  );
}

/** @param {{listing: Listing}} props */
function Files({ listing: { scope, files, notes } }) {
  const list = useRef(/** @type {HTMLDivElement | null} */ (null));
  const address = href(...routeOf(scope));
  useLayoutEffect(() => {
    const element = list.current;
    const { top = 0, name } = places.get(address) ?? {};
    element?.scrollTo({ top });
    const rows = [...(element?.querySelectorAll("a") ?? [])];
    const last = name && rows.find((row) => row.hash === `${address}/${href(name).slice(1)}`);
    if (last) last.scrollIntoView({ block: "nearest" });
    return () => void places.set(address, { top: element?.scrollTop });
  }, [address]);
  const folded = files.filter((file) => file.folded);
  return (
    <div class="files" ref={list}>
      {files.length + notes.length === 0 && <p class="empty">No file differs.</p>}
      <Rows scope={scope} files={files.filter((file) => !file.folded)} label="Files" />
      {folded.length > 0 && (
        <details>
          <summary>{counted(folded.length, "generated or lock file")}</summary>
          <Rows scope={scope} files={folded} label="Folded files" />
        </details>
      )}
      {notes.map((note) => (
        <p key={note} class="warning">
          {plain(note)}
        </p>
      ))}
    </div>
  );
}

/** @param {{listing: Listing}} props */
export function Progress({ listing: { files, unread, progress } }) {
  return files.length === 0 ? null : (
    <span class="progress">
      <progress aria-hidden="true" max={files.length} value={files.length - unread} />
      {plain(progress)}
    </span>
  );
}

/** @param {{listing: Listing}} props */
function Tools({ listing }) {
  const { scope, turn, files, next, comments } = listing;
  const resume = next && href(...routeOf(scope), next);
  useKeys({ m: () => (resume ? location.assign(resume) : say("Nothing is unread.")) });
  return (
    <div class="tools" role="toolbar" aria-label="Review">
      <Progress listing={listing} />
      {resume && (
        <a class="button" href={resume} aria-keyshortcuts="m">
          Next unread <kbd aria-hidden="true">m</kbd>
        </a>
      )}
      {comments > 0 && (
        <Action run={() => perform("review/send", { scope })}>
          Send {counted(comments, "comment")} now
        </Action>
      )}
      {files.length > listing.unread && (
        <Action run={() => perform("review/stage", { scope })}>Stage what is read</Action>
      )}
      {turn && !turn.undoes && <Action run={() => rewind(turn.id)}>Rewind from here…</Action>}
    </div>
  );
}

/** @param {{scope: Scope}} props */
export function Review({ scope }) {
  const { listing, error } = useListing(scope, true);
  if (listing) return <Listed listing={listing} />;
  return (
    <article class="view">
      {error && scope.folder && <ScopeLinks folder={scope.folder} current={scope} />}
      <Loading error={error} />
    </article>
  );
}

/** @param {{listing: Listing}} props */
function Listed({ listing }) {
  const { scope, turn, files, notes } = listing;
  // The list follows an agent that goes on, but a decision names the version that the person came to.
  const [seen, setSeen] = useState(listing.version);
  /** @param {(listing: Listing) => Promise<void>} decision */
  const onSeen = (decision) => () => {
    // If the list has changed, the daemon's refusal says so once.
    setSeen(listing.version);
    return decision({ ...listing, version: seen });
  };
  const isOfGit = scope.kind === "uncommitted" || scope.kind === "branch";
  return (
    <article class="view">
      <Header back={href()} title={turn ? turn.prompt || "A turn" : listing.title}>
        {turn && <span>{`${plain(turn.owner)} · ${when(turn.ended)}`}</span>}
        {turn && turn.ending !== "stopped" && <span class="tag waiting">{turn.ending}</span>}
        <Counts {...turn} />
      </Header>
      <ScopeLinks folder={listing.workspace} current={scope} />
      {turn?.problem && <p class="warning">{plain(turn.problem)}</p>}
      <Tools listing={listing} />
      <Files listing={listing} />
      {files.length + notes.length > 0 && (
        <footer class="buttons">
          {!isOfGit && (
            <Action class="danger" run={onSeen(undoAll)}>
              {scope.kind === "from" ? "Rewind…" : "Undo everything…"}
            </Action>
          )}
          <Action
            class="solid"
            disabled={files.every((file) => file.review && !file.is_corrected)}
            run={onSeen(keepAll)}
          >
            Keep everything
          </Action>
        </footer>
      )}
    </article>
  );
}
