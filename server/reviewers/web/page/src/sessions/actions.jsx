// Starting, resuming, renaming and ending a session.
/** @import { Resumable, Session } from "../common/types.js" */
import { call } from "../common/daemon.js";
import { ask, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { VERBATIM } from "../common/widgets.jsx";
import { viewerColours } from "./colours.js";

/**
 * @param {"session/launch" | "session/resume"} method
 * @param {object} params
 */
async function launch(method, params) {
  say("Starting…");
  const { name, warnings } = await call(method, { ...params, colours: viewerColours() });
  say(warnings.join(" "), warnings.length > 0);
  location.hash = href("session", name);
}

/** @param {string[]} folders The first is offered. */
export async function startSession(folders) {
  const command = localStorage.getItem("command") ?? "claude";
  const body = (
    <>
      <label>
        Command
        <input name="command" defaultValue={command} required {...VERBATIM} />
      </label>
      <label>
        Folder
        <input name="folder" defaultValue={folders[0]} list="folders" required {...VERBATIM} />
      </label>
      <datalist id="folders">
        {folders.map((folder) => (
          <option key={folder}>{folder}</option>
        ))}
      </datalist>
      <label>
        Name (optional)
        <input name="name" {...VERBATIM} />
      </label>
    </>
  );
  const answer = await ask({ title: "Start a session", body, yes: "Start" });
  if (!answer) return;
  localStorage.setItem("command", answer.command);
  await launch("session/launch", { ...answer, name: answer.name.trim() || null });
}

/** @param {Session | Resumable} session */
export const resume = ({ name }) => launch("session/resume", { name });

/** @param {Session | Resumable} session */
export async function rename({ name }) {
  const body = (
    <label>
      Name
      <input
        name="name"
        defaultValue={name}
        onFocus={(event) => event.currentTarget.select()}
        required
        {...VERBATIM}
      />
    </label>
  );
  const wanted = (await ask({ title: `Rename ${name}`, body, yes: "Rename" }))?.name.trim();
  if (!wanted || wanted === name) return;
  await call("session/rename", { name, new_name: wanted });
  if (location.hash === href("session", name)) moveOn("session", wanted);
}

/** @param {Session | Resumable} session */
export async function end({ name, state }) {
  const [yes, words] =
    state === "resumable"
      ? ["Forget", "It leaves this list. The agent's own record of the conversation stays."]
      : ["End", "Its program ends, with everything that it started."];
  const question = { title: `${yes} ${name}?`, body: <p>{words}</p>, yes, danger: true };
  if (state !== "exited" && !(await ask(question))) return;
  if ((await call("session/kill", { name })).dismissed) moveOn();
}
