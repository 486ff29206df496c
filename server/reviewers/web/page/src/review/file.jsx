// One file of a review. Its change is on disk already, and the daemon stores the person's work on it.
/** @import { Extension } from "@codemirror/state" */
/** @import { InReview, Listing, Scope, Shown, Undone } from "../common/types.js" */
/** @import { Work } from "../diff/corrections.jsx" */
/** @import { Choice } from "../diff/diff.jsx" */
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { call } from "../common/daemon.js";
import { ask, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { Action, FileFacts, Loading, useCall, withLanguage } from "../common/widgets.jsx";
import { counted, plain } from "../common/words.js";
import { Diff } from "../diff/diff.jsx";
import { Explanation } from "../diff/explanation.jsx";
import { REASON, forgetTyped } from "../diff/writing.jsx";
import { handOver, setAside } from "./handover.js";
import { Progress, perform, places } from "./listing.jsx";
import { Reading } from "./reading.js";
import { routeOf, useListing, useReviewsVersion } from "./scopes.js";

/** @typedef {Shown & {turn: InReview}} File */

/** @param {{scope: Scope, name: string}} props */
export function ReviewFile({ scope, name }) {
  // Work that is still in the browser belongs in what is shown.
  const [isHanded, setHanded] = useState(false);
  const version = useReviewsVersion();
  useEffect(() => {
    if (!isHanded && version !== undefined) handOver().then(() => setHanded(true), console.warn);
  }, [isHanded, version]);
  const address = href(...routeOf(scope));
  useLayoutEffect(
    () => void places.set(address, { ...places.get(address), name }),
    [address, name],
  );
  return isHanded ? <Fetched scope={scope} name={name} /> : <Loading />;
}

/** @param {{scope: Scope, name: string}} props */
function Fetched({ scope, name }) {
  const { value, error } = useCall("review/show", { scope, name }, withLanguage);
  const { listing } = useListing(scope, false);
  const [newer, show] = useState(/** @type {File | null} */ (null));
  if (!value) return <Loading error={error} />;
  const shown = newer ?? /** @type {File} */ (value.shown);
  return (
    <Version key={shown.turn.version} {...{ shown, listing, show }} language={value.language} />
  );
}

/**
 * Follow the marks and the work that other reviewers store. Return the file if it has changed
 * itself: that is not put before the person unasked, as their next key could then keep it unseen.
 * @param {Reading} reading
 */
function useFollowing(reading) {
  const [changed, setChanged] = useState(/** @type {File | null} */ (null));
  const version = useReviewsVersion();
  useEffect(() => {
    if (version === undefined) return;
    reading.follow().then(setChanged, (error) => console.warn("The file is not followed.", error));
  }, [reading, version]);
  return changed;
}

/** @param {{shown: File, language: Extension, listing?: Listing, show(file: File): void}} props */
function Version({ shown, language, listing, show }) {
  const [reading] = useState(() => new Reading(shown, language));
  const changed = useFollowing(reading);
  const { scope, name, folded } = shown.turn;
  const route = routeOf(scope);
  const files = listing?.files.filter((it) => !it.folded || it.name === name) ?? [];
  const showAgain = async () => show(await reading.fetch());
  return (
    <Diff
      corrections={reading}
      title={shown.display_path}
      back={href(...route)}
      facts={<FileFacts shown={shown}>{listing && <Progress listing={listing} />}</FileFacts>}
      among={{
        routes: files.map((each) => [...route, each.name]),
        index: files.findIndex((each) => each.name === name),
      }}
      warnings={[...shown.warnings, ...(folded ? [folded] : [])]}
      choices={choicesFor(reading, listing, show)}
    >
      <Explanation shown={shown} />
      {changed && (
        <p class="warning offer">
          <span>This file has changed again.</span>
          <Action run={showAgain}>Show it as it is now</Action>
        </p>
      )}
    </Diff>
  );
}

/**
 * Send a decision, and go where the daemon says that the review goes on.
 * @param {Reading} reading
 * @param {(file: File) => void} show
 * @param {{action: string, hunks?: number[], text?: string, reason?: string | null}} fields
 */
async function decide(reading, show, fields) {
  const { scope, name, version, question } = reading.file;
  const here = location.hash;
  await reading.store();
  const uncertain = Boolean(question);
  /** @type {Undone} */
  const done = await call("review/decide", { scope, name, version, uncertain, ...fields });
  say(`${done.summary}.`, !done.is_whole);
  if (location.hash !== here) return;
  if (done.next !== name) return moveOn(...routeOf(scope), ...(done.next ? [done.next] : []));
  const changed = await reading.follow();
  if (changed) show(changed);
  else reading.goToUnread();
}

/**
 * @param {Reading} reading
 * @param {Listing | undefined} listing
 * @param {(file: File) => void} show
 * @returns {Choice[]}
 */
function choicesFor(reading, listing, show) {
  const { scope, name, question } = reading.file;
  const body = question && <p>{plain(question)}</p>;

  /** @type {(work: Work, action: "keep" | "stage") => Promise<void>} */
  async function keep({ text }, action) {
    const asked = { title: `Write your version of ${name}?`, body, yes: "Write" };
    if (text !== undefined && question && !(await ask(asked))) return;
    await decide(reading, show, { action, text });
  }
  async function readOn() {
    const index = reading.hunkAtCursor();
    if (index !== undefined && reading.unread.includes(index)) {
      if (!reading.scrollThrough(index))
        await decide(reading, show, { action: "read", hunks: [index] });
    } else if (!reading.goToUnread()) await decide(reading, show, { action: "read" });
  }
  async function stageHunk() {
    const index = reading.hunkAtCursor();
    if (index === undefined) say("Put the cursor in a hunk first.");
    else if (!reading.scrollThrough(index))
      await decide(reading, show, { action: "stage", hunks: [index] });
  }
  /** @param {Work} work */
  async function undo({ text }) {
    const answer = await reading.ask(REASON, {
      title: `Undo ${name}?`,
      body,
      yes: "Undo",
      danger: true,
    });
    if (!answer) return;
    await decide(reading, show, {
      action: "undo",
      reason: answer.text.trim() || null,
    });
    forgetTyped(reading.props.draft, REASON.name);
    if (text !== undefined)
      setAside({ version: 1, path: reading.props.shown.path, text, comments: [] });
  }
  /** @type {Choice} */
  const send = {
    label: `Send ${counted(listing?.comments ?? 0, "comment")} now`,
    look: "tool",
    run: () => reading.store().then(() => perform("review/send", { scope })),
  };
  return [
    { label: "Stage hunk", key: "s", look: "tool", run: stageHunk },
    { label: "Stage file", key: "S", look: "tool", run: (work) => keep(work, "stage") },
    ...(listing?.comments ? [send] : []),
    { label: "Undo file…", key: "r", look: "danger", run: undo },
    { label: "Next unread", key: "m", run: readOn },
    { label: "Keep", key: "Control+Enter", look: "solid", run: (work) => keep(work, "keep") },
  ];
}
