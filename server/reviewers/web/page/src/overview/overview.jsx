// Every preview, session and turn, by workspace. What waits for the person comes first.
/** @import { Overview as All, Pending, Session } from "../common/types.js" */
import { overview as latest } from "../common/daemon.js";
import { History } from "./history.jsx";
import { say } from "../common/messages.jsx";
import { href, route } from "../common/route.js";
import { RowLink, StateTag, StatusTag, stateOf } from "../common/widgets.jsx";
import { plain } from "../common/words.js";

// Working and idle sessions rank alike: a row that moved at each pause would be hard to hit.
const RANKS = { waiting: 0, failed: 1, working: 2, idle: 2, finished: 3, ended: 3 };
/** @type {Record<string, number>} */
const STEPS = { j: 1, k: -1 };

/**
 * Put items with the same key together, in the order in which the keys first appear.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} key
 */
function grouped(items, key) {
  return [...new Set(items.map(key))].map((each) => items.filter((item) => key(item) === each));
}

/** @param {Pending[]} previews */
const patches = (previews) => grouped(previews, (it) => it.patch ?? it.id);

/** @param {All} all */
function workspaces({ previews, sessions, turns, undos, recording, workspace_names: names }) {
  const ranked = sessions.toSorted((a, b) => RANKS[stateOf(a)] - RANKS[stateOf(b)]);
  const folders = [
    ...previews.map((it) => it.workspace),
    ...ranked.map((it) => it.folder),
    ...recording,
    ...[...turns, ...undos].sort((a, b) => b.ended - a.ended).map((it) => it.workspace),
  ];
  return [...new Set(folders)].map((folder) => ({
    folder,
    name: names[folder],
    previews: previews.filter((it) => it.workspace === folder),
    sessions: ranked.filter((it) => it.folder === folder),
    turns: turns.filter((it) => it.workspace === folder),
    undos: undos.filter((it) => it.workspace === folder),
    isRecording: recording.includes(folder),
  }));
}

/**
 * On `j` and `k`, go to the next and the previous preview in the list, and decide nothing.
 * @param {KeyboardEvent} event
 */
export function stepThroughPreviews(event) {
  const step = STEPS[event.key];
  const target = /** @type {HTMLElement} */ (event.target);
  const isTyping = target.isContentEditable || target.closest("dialog, input, textarea");
  if (!step || !latest.value || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const listed = workspaces(latest.value).flatMap(({ previews }) => patches(previews).flat());
  const [kind, id] = route.value;
  const here = listed.findIndex((it) => kind === "preview" && it.id === id);
  const next = listed.at(here < 0 ? Math.min(step, 0) : (here + step) % listed.length);
  event.preventDefault();
  if (!next || next === listed[here]) return say("No other preview is pending.");
  location.hash = href("preview", next.id);
  say(`Preview ${listed.indexOf(next) + 1} of ${listed.length}.`);
}

/** @param {{previews: Pending[]}} props One preview, or the files of one patch. */
function Proposal({ previews }) {
  const owner = plain(previews[0].owner);
  const isPatch = previews.length > 1;
  return (
    <li>
      {isPatch && (
        <small class="caption waiting">
          One patch of {previews.length} files, from {owner}
        </small>
      )}
      {previews.map((preview) => (
        <RowLink key={preview.id} to={["preview", preview.id]} accent="waiting">
          <span class="path">{plain(preview.display_path)}</span>
          <StatusTag status={preview.status} />
          {!isPatch && <small>{owner} waits for your review</small>}
        </RowLink>
      ))}
    </li>
  );
}

/** @param {{session: Session}} props */
function SessionRow({ session }) {
  return (
    <li>
      <RowLink to={["session", session.name]} accent={stateOf(session)}>
        <span>{plain(session.name)}</span>
        <StateTag session={session} />
        <small class="path">$ {plain(session.command.join(" "))}</small>
      </RowLink>
    </li>
  );
}

/** @param {ReturnType<typeof workspaces>[number]} props */
function Workspace({ folder, name, previews, sessions, turns, undos, isRecording }) {
  const hasHistory = turns.length + undos.length > 0 || isRecording;
  return (
    <section class="workspace" aria-label={plain(name)}>
      <h2 title={plain(folder)}>
        {plain(name)} <small>{plain(folder)}</small>
      </h2>
      <ul class="rows" aria-label="Previews and sessions">
        {patches(previews).map((files) => (
          <Proposal key={files[0].id} previews={files} />
        ))}
        {sessions.map((session) => (
          <SessionRow key={session.name} session={session} />
        ))}
      </ul>
      {hasHistory && <History {...{ folder, turns, undos, isRecording }} />}
    </section>
  );
}

function Welcome() {
  return (
    <section class="welcome">
      <h2>Nothing is running</h2>
      <p>
        Press <b>New session</b> to start an agent here. Or, in a terminal in your project:
      </p>
      <pre>code-preview run claude</pre>
      <p>While this page is open, each edit waits here for your review.</p>
    </section>
  );
}

/** @param {{overview: All}} props */
export function Overview({ overview }) {
  const isQuiet = !overview.previews.length && !overview.sessions.length;
  return (
    <>
      {isQuiet && !overview.recording.length && <Welcome />}
      {workspaces(overview).map((each) => (
        <Workspace key={each.folder} {...each} />
      ))}
    </>
  );
}
