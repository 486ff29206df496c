// Every preview, request, session and turn, by workspace. What waits for the person comes first.
/** @import { Overview as All, Pending, Request, Rest, Resumable, Session } from "../common/types.js" */
import { call, overview as latest } from "../common/daemon.js";
import { ScopeLinks } from "../review/links.jsx";
import { resume } from "../sessions/actions.jsx";
import { History } from "./history.jsx";
import { say } from "../common/messages.jsx";
import { href } from "../common/route.js";
import { Action, RowLink, StateTag, StatusTag, stateOf } from "../common/widgets.jsx";
import { plain } from "../common/words.js";

// Working and idle sessions rank alike: a row that moved at each pause would be hard to hit.
const RANKS = { waiting: 0, failed: 1, working: 2, idle: 2, finished: 3, ended: 3, resumable: 4 };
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
function workspaces(all) {
  const { previews, requests, rests, turns, undos, recording, workspace_names: names } = all;
  const ranked = [...all.sessions, ...all.resumable].toSorted(
    (a, b) => RANKS[stateOf(a)] - RANKS[stateOf(b)],
  );
  const folders = [
    ...previews.map((it) => it.workspace),
    ...requests.map((it) => it.workspace),
    ...rests.map((it) => it.workspace),
    ...ranked.map((it) => it.folder),
    ...recording,
    ...[...turns, ...undos].sort((a, b) => b.ended - a.ended).map((it) => it.workspace),
    ...all.workspaces,
  ];
  return [...new Set(folders)].map((folder) => ({
    folder,
    name: names[folder] ?? "Elsewhere",
    previews: previews.filter((it) => it.workspace === folder),
    requests: requests.filter((it) => it.workspace === folder),
    rests: rests.filter((it) => it.workspace === folder),
    sessions: ranked.filter((it) => it.folder === folder),
    turns: turns.filter((it) => it.workspace === folder),
    undos: undos.filter((it) => it.workspace === folder),
    isRecording: recording.includes(folder),
  }));
}

/**
 * On `j` and `k`, go to the next and the previous preview or request, and decide nothing.
 * @param {KeyboardEvent} event
 */
export function stepThroughQueue(event) {
  const step = STEPS[event.key];
  const target = /** @type {HTMLElement} */ (event.target);
  const isTyping = target.isContentEditable || target.closest("dialog, input, textarea");
  if (!step || !latest.value || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const listed = workspaces(latest.value).flatMap(({ previews, requests }) => [
    ...patches(previews).flatMap((files) => files.map(({ id }) => href("preview", id))),
    ...requests.map(({ id }) => href("request", id)),
  ]);
  const here = listed.indexOf(location.hash);
  const next = listed.at(here < 0 ? Math.min(step, 0) : (here + step) % listed.length);
  event.preventDefault();
  if (!next || next === listed[here]) return say("Nothing else is pending.");
  location.hash = next;
  say(`${listed.indexOf(next) + 1} of ${listed.length} pending.`);
}

/**
 * A request that only the agent's terminal can answer leads straight to its session.
 * @param {{request: Request}} props
 */
function RequestRow({ request: { id, kind, owner, title, brief, acts, session } }) {
  const isInTerminal = acts.length === 0;
  return (
    <li>
      <RowLink
        to={isInTerminal && session ? ["session", session] : ["request", id]}
        accent="waiting"
      >
        <span class={kind === "command" ? "prompt path" : "prompt"}>{plain(brief)}</span>
        <span class="tag waiting">{kind}</span>
        <small>
          {plain(`${owner} ${title}`)}
          {isInTerminal && ", in its terminal"}
        </small>
      </RowLink>
    </li>
  );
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

/** @param {{rest: Rest}} props */
function RestRow({ rest }) {
  const takeBack = async () => say(`${(await call("rest/end", { id: rest.id })).summary}.`);
  return (
    <li class="with-button rest">
      <span>{plain(rest.text)}</span>
      <Action run={takeBack}>Ask me again</Action>
    </li>
  );
}

/** @param {{session: Session | Resumable}} props */
function SessionRow({ session }) {
  const isStored = session.state === "resumable";
  return (
    <li class={isStored ? "with-button" : ""}>
      <RowLink to={["session", session.name]} accent={stateOf(session)}>
        <span>{plain(session.name)}</span>
        <StateTag session={session} />
        <small class="path">$ {plain(session.command.join(" "))}</small>
      </RowLink>
      {isStored && <Action run={() => resume(session)}>Resume</Action>}
    </li>
  );
}

/** @param {ReturnType<typeof workspaces>[number]} props */
function Workspace({
  folder,
  name,
  previews,
  requests,
  rests,
  sessions,
  turns,
  undos,
  isRecording,
}) {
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
        {requests.map((request) => (
          <RequestRow key={request.id} request={request} />
        ))}
        {rests.map((rest) => (
          <RestRow key={rest.id} rest={rest} />
        ))}
        {sessions.map((session) => (
          <SessionRow key={session.name} session={session} />
        ))}
      </ul>
      {folder && <ScopeLinks folder={folder} />}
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
  const { previews, requests, sessions, resumable, rests, recording } = overview;
  const isQuiet = [previews, requests, sessions, resumable, rests, recording].every(
    (it) => !it.length,
  );
  return (
    <>
      {isQuiet && <Welcome />}
      {workspaces(overview).map((each) => (
        <Workspace key={each.folder} {...each} />
      ))}
    </>
  );
}
