// Every preview, session and turn, by workspace. What waits for the person comes first.
/** @import { ComponentChildren } from "preact" */
/** @import { Overview as All, Pending, Session, Turn } from "./types.js" */
import { useState } from "preact/hooks";
import { call } from "./daemon.js";
import { complain } from "./messages.jsx";
import { Counts, StateTag, StatusTag } from "./widgets.jsx";
import { href } from "./route.js";
import { baseName, counted, plain, when } from "./words.js";

// Working and idle sessions rank alike: a row that moved at each pause would be hard to hit.
const RANKS = { waiting: 0, working: 1, idle: 1, exited: 2 };
const FIRST_TURNS = 3;

/** @typedef {{folder: string, previews: Pending[], sessions: Session[], turns: Turn[]}} Group */

/** @param {All} all */
function groups({ previews, sessions, turns, recording }) {
  const rank = (/** @type {Session} */ session) => RANKS[session.state];
  const folders = [
    ...previews.map((it) => it.workspace),
    ...sessions.toSorted((a, b) => rank(a) - rank(b)).map((it) => it.folder),
    ...recording,
    ...turns.toSorted((a, b) => b.ended - a.ended).map((it) => it.workspace),
  ];
  return [...new Set(folders)].map((folder) => ({
    folder,
    previews: previews.filter((it) => it.workspace === folder),
    sessions: sessions.filter((it) => it.folder === folder).sort((a, b) => rank(a) - rank(b)),
    turns: turns.filter((it) => it.workspace === folder),
  }));
}

/** @param {{to: string[], waits?: boolean, children: ComponentChildren}} props */
function Row({ to, waits, children }) {
  const isCurrent = `${location.hash}/`.startsWith(`${href(...to)}/`);
  return (
    <li>
      <a href={href(...to)} class={waits ? "waits" : ""} aria-current={isCurrent && "page"}>
        {children}
      </a>
    </li>
  );
}

/** @param {{folder: string, turns: Turn[], isRecording: boolean}} props */
function Turns({ folder, turns, isRecording }) {
  // The overview has only the newest.
  const [older, setOlder] = useState(/** @type {Turn[] | null} */ (null));
  const known = new Set(turns.map((turn) => turn.id));
  const rest = older?.filter((turn) => turn.workspace === folder && !known.has(turn.id));
  const shown = rest ? [...turns, ...rest] : turns.slice(0, FIRST_TURNS);
  const showAll = async () => setOlder((await call("turn/list", {})).turns);
  return (
    <>
      <h3>Turns</h3>
      <ul class="rows" aria-label="Turns">
        {shown.map((turn) => (
          <Row key={turn.id} to={["turn", turn.id]}>
            <span>{plain(turn.prompt || "A turn")}</span>
            {turn.unreviewed > 0 && <span class="tag working">{turn.unreviewed} unreviewed</span>}
            {turn.problem && <span class="tag">unrecorded</span>}
            <small>
              {plain(turn.agent)} · {when(turn.ended)} · {counted(turn.files, "file")}{" "}
              <Counts {...turn} />
            </small>
          </Row>
        ))}
      </ul>
      <p class="more">
        {isRecording && (
          <button onClick={() => call("turn/list", { folder }).catch(complain)}>
            Show the open turn so far
          </button>
        )}
        {shown.length < turns.length && (
          <button onClick={() => showAll().catch(complain)}>Show older turns</button>
        )}
      </p>
    </>
  );
}

/** @param {Group & {isRecording: boolean}} props */
function Workspace({ folder, previews, sessions, turns, isRecording }) {
  const name = plain(baseName(folder));
  return (
    <section class="workspace" aria-label={name}>
      <h2>
        {name} <small>{plain(folder)}</small>
      </h2>
      <ul class="rows" aria-label="Previews and sessions">
        {previews.map((preview) => (
          <Row key={preview.id} to={["preview", preview.id]} waits>
            <span class="path">{plain(preview.display_path)}</span>
            <StatusTag status={preview.status} />
            <small>{plain(preview.agent)} waits for your review</small>
          </Row>
        ))}
        {sessions.map((session) => (
          <Row
            key={session.name}
            to={["session", session.name]}
            waits={session.state === "waiting"}
          >
            <span>{plain(session.name)}</span>
            <StateTag session={session} />
            <small class="path">$ {plain(session.command.join(" "))}</small>
          </Row>
        ))}
      </ul>
      {(turns.length > 0 || isRecording) && <Turns {...{ folder, turns, isRecording }} />}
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
      {groups(overview).map((group) => (
        <Workspace
          key={group.folder}
          {...group}
          isRecording={overview.recording.includes(group.folder)}
        />
      ))}
    </>
  );
}
