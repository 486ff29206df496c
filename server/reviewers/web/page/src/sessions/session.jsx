// A session: the terminal of one that runs or has exited, or the offer to resume a stored one.
/** @import { ComponentChildren } from "preact" */
/** @import { Overview, Resumable, Session as Summary } from "../common/types.js" */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { complain, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { Action, Header, Loading, StateTag } from "../common/widgets.jsx";
import { plain } from "../common/words.js";
import { end, rename, resume } from "./actions.jsx";
import { Viewer } from "./terminal.js";
import { Composer, Keys } from "./touch.jsx";

/** @param {{name: string, overview: Overview}} props */
export function Session({ name, overview }) {
  const session = overview.sessions.find((each) => each.name === name);
  // A session that is renamed, here or elsewhere, keeps its process.
  const [pid, setPid] = useState(session?.pid);
  const renamed = session ? undefined : overview.sessions.find((each) => each.pid === pid)?.name;
  useLayoutEffect(() => {
    if (session) setPid(session.pid);
    else if (renamed) moveOn("session", renamed);
  }, [session, renamed]);
  if (session) return <Live key={session.pid} session={session} overview={overview} />;
  const stored = overview.resumable.find((each) => each.name === name);
  if (stored) return <Stored session={stored} />;
  return <Loading error={renamed ? undefined : new Error("There is no such session.")} />;
}

/** @param {{session: Resumable}} props */
function Stored({ session }) {
  return (
    <article class="view">
      <Header back={href()} title={session.name}>
        <StateTag session={session} />
        <Action run={() => rename(session)}>Rename…</Action>
      </Header>
      <div class="sheet">
        <p>Its program is gone, as after a reboot or a stop. Resuming runs:</p>
        <pre>{plain(session.command.join(" "))}</pre>
        <p>
          in <span class="path">{plain(session.folder)}</span>
        </p>
      </div>
      <footer class="buttons">
        <Action class="danger" run={() => end(session)}>
          Forget…
        </Action>
        <Action class="solid" run={() => resume(session)}>
          Resume
        </Action>
      </footer>
    </article>
  );
}

/** @param {{session: Summary, overview: Overview, title: string, children: ComponentChildren}} props */
function Heading({ session, overview, title, children }) {
  const previews = overview.previews.filter(({ id }) => session.previews.includes(id));
  const request = overview.requests.find((it) => it.session === session.name && it.acts[0]);
  return (
    <Header back={href()} title={session.name}>
      <StateTag session={session} />
      <span class="title">{plain(title || session.command.join(" "))}</span>
      {previews[0] && (
        <a class="button solid" href={href("preview", previews[0].id)}>
          Review
        </a>
      )}
      {request && (
        <a class="button solid" href={href("request", request.id)}>
          See the {request.kind}
        </a>
      )}
      {children}
      <Action run={() => rename(session)}>Rename…</Action>
      {session.state === "exited" && <Action run={() => resume(session)}>Resume</Action>}
      <Action class="danger" run={() => end(session)}>
        {session.state === "exited" ? "Dismiss" : "End…"}
      </Action>
    </Header>
  );
}

/** @param {{session: Summary, overview: Overview}} props */
function Live({ session, overview }) {
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  const copyButton = useRef(/** @type {HTMLButtonElement | null} */ (null));
  const [viewer, setViewer] = useState(/** @type {Viewer | null} */ (null));
  const [title, setTitle] = useState("");
  useLayoutEffect(() => {
    if (!pane.current) return undefined;
    const left = () => copyButton.current?.focus();
    const opened = new Viewer(pane.current, session.name, {
      titled: setTitle,
      refused: complain,
      left,
      unsent: () => say("The session is not connected, so that was not typed."),
    });
    // The terminal takes the focus, except on a phone, where that would bring the keyboard up.
    if (matchMedia("(pointer: fine)").matches) opened.terminal.focus();
    setViewer(opened);
    return () => opened.close();
  }, [session.name]);

  async function copy() {
    await navigator.clipboard.writeText(viewer?.text() ?? "");
    say("Copied.");
  }
  return (
    <article class="view">
      <Heading {...{ session, overview, title }}>
        <button
          ref={copyButton}
          title="The selection, or else everything"
          onClick={() => copy().catch(complain)}
        >
          Copy
        </button>
      </Heading>
      <div class="screen">
        <section ref={pane} aria-label="Terminal. Control+Backslash leaves it." />
      </div>
      {viewer && <Keys viewer={viewer} isOver={session.state === "exited"} />}
      {session.state !== "exited" && <Composer session={session} />}
    </article>
  );
}
