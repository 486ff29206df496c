// What a touch screen gets under a terminal: the keys that it lacks, and a box for a prompt.
/** @import { Viewer } from "./terminal.js" */
/** @import { Session } from "../common/types.js" */
import { useState } from "preact/hooks";
import { call } from "../common/daemon.js";
import { ask, complain } from "../common/messages.jsx";

const KEYS = [
  ["Esc", "Escape", "\x1b"],
  ["Tab", "Tab", "\t"],
  ["⇧Tab", "Shift+Tab", "\x1b[Z"],
  ["^C", "Control+C", "\x03"],
  ["←", "Left", "\x1b[D"],
  ["↓", "Down", "\x1b[B"],
  ["↑", "Up", "\x1b[A"],
  ["→", "Right", "\x1b[C"],
  ["↵", "Enter", "\r"],
];

/**
 * A tap leaves the focus where it is, so that the phone's keyboard stays up.
 * @param {MouseEvent} event
 */
const keepFocus = (event) => event.preventDefault();

/** @param {{viewer: Viewer, isOver: boolean}} props A session that is over can still be paged. */
export function Keys({ viewer, isOver }) {
  return (
    <div class="keys" role="toolbar" aria-label="Keys">
      <button aria-label="Page up" onMouseDown={keepFocus} onClick={() => viewer.page(-1)}>
        PgUp
      </button>
      <button aria-label="Page down" onMouseDown={keepFocus} onClick={() => viewer.page(1)}>
        PgDn
      </button>
      {!isOver &&
        KEYS.map(([face, label, keys]) => (
          <button
            key={label}
            aria-label={label}
            onMouseDown={keepFocus}
            onClick={() => viewer.press(keys)}
          >
            {face}
          </button>
        ))}
    </div>
  );
}

/**
 * Send a text as `session send` does: as one paste, and then Enter. Return whether it was sent.
 * @param {Session} session
 * @param {string} text
 */
async function send({ name, state }, text) {
  const force = state === "waiting";
  const body = <p>Your text and its Enter would go to that question, and could answer it.</p>;
  const question = { title: `${name} is waiting for an answer`, body, yes: "Send anyway" };
  if (force && !(await ask(question))) return false;
  await call("session/send", { name, text, force });
  return true;
}

/**
 * Enter starts a line here. The text stays until it is sent, through a reload too.
 * @param {{session: Session}} props
 */
export function Composer({ session }) {
  const key = `prompt ${session.pid}`;
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? "");
  const [isSending, setSending] = useState(false);

  /** @param {string} typed */
  function keep(typed) {
    sessionStorage.setItem(key, typed);
    setText(typed);
  }
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    setSending(true);
    send(session, text)
      // Whatever was typed while it was being sent stays.
      .then((isSent) => isSent && keep((sessionStorage.getItem(key) ?? "").replace(text, "")))
      .catch(complain)
      .finally(() => setSending(false));
  }
  return (
    <form class="composer" onSubmit={submit}>
      <textarea
        aria-label="Prompt"
        placeholder="Write a prompt"
        rows={2}
        value={text}
        onInput={(event) => keep(event.currentTarget.value)}
      />
      <button class="solid" disabled={isSending || !text.trim()} onMouseDown={keepFocus}>
        Send
      </button>
    </form>
  );
}
