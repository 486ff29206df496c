// A session's terminal, and starting and ending one.
/** @import { Overview, Session as Summary } from "../common/types.js" */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../common/daemon.js";
import { ask, complain, say } from "../common/messages.jsx";
import { Header, StateTag } from "../common/widgets.jsx";
import { href, moveOn } from "../common/route.js";
import { Viewer } from "./terminal.js";
import { Composer, Keys } from "./touch.jsx";
import { plain } from "../common/words.js";

/** @param {string[]} folders The first is offered. */
export async function startSession(folders) {
  const verbatim = /** @type {const} */ ({
    autocapitalize: "none",
    autocorrect: "off",
    spellcheck: false,
  });
  const body = (
    <>
      <label>
        Command
        <input
          name="command"
          defaultValue={localStorage.getItem("command") ?? "claude"}
          required
          {...verbatim}
        />
      </label>
      <label>
        Folder
        <input name="folder" defaultValue={folders[0]} list="folders" required {...verbatim} />
      </label>
      <datalist id="folders">
        {folders.map((folder) => (
          <option key={folder}>{folder}</option>
        ))}
      </datalist>
    </>
  );
  const answer = await ask({ title: "Start a session", body, yes: "Start" });
  if (!answer) return;
  localStorage.setItem("command", answer.command);
  say("Starting…");
  const { name, warnings } = await call("session/launch", answer);
  say(warnings.join(" "), warnings.length > 0);
  location.hash = href("session", name);
}

/** @param {Summary} session */
async function end({ name, state }) {
  const body = <p>Its program ends, with everything that it started.</p>;
  const question = { title: `End ${name}?`, body, yes: "End", danger: true };
  if (state !== "exited" && !(await ask(question))) return;
  if ((await call("session/kill", { name })).dismissed) moveOn();
}

/** @param {{session: Summary, overview: Overview}} props */
export function Session({ session, overview }) {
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
  const previews = overview.previews.filter(({ id }) => session.previews.includes(id));
  return (
    <article class="view">
      <Header back={href()} title={session.name}>
        <StateTag session={session} />
        <span class="title">{plain(title || session.command.join(" "))}</span>
        {previews[0] && (
          <a class="button solid" href={href("preview", previews[0].id)}>
            Review
          </a>
        )}
        <button
          ref={copyButton}
          title="The selection, or else everything"
          onClick={() => copy().catch(complain)}
        >
          Copy
        </button>
        <button class="danger" onClick={() => end(session).catch(complain)}>
          {session.state === "exited" ? "Dismiss" : "End…"}
        </button>
      </Header>
      <div class="screen">
        <section ref={pane} aria-label="Terminal. Control+Backslash leaves it." />
      </div>
      {viewer && <Keys viewer={viewer} isOver={session.state === "exited"} />}
      {session.state !== "exited" && <Composer session={session} />}
    </article>
  );
}
