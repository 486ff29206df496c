// A past turn, and one of its files.
/** @import { Work } from "./corrections.jsx" */
/** @import { Turn as Summary, TurnFile as File, UndoneFile } from "./types.js" */
import { call } from "./daemon.js";
import { Diff } from "./diff.jsx";
import { TextField, ask, complain, say } from "./messages.jsx";
import { Counts, Header, Loading, StatusTag, useCall, withLanguage } from "./widgets.jsx";
import { href, moveOn } from "./route.js";
import { counted, plain, when } from "./words.js";

/** @param {{turn: Summary, files: File[]}} listed */
const asListed = async (listed) => listed;
const isDue = (/** @type {UndoneFile} */ file) => !["leave", "nothing"].includes(file.action);
const REASON = <TextField label="Reason, for the model (optional)" />;

/** @param {{files: UndoneFile[]}} props */
function Plan({ files }) {
  /** @type {Record<string, string>} */
  const words = { merge: "restore, keeping later changes", nothing: "undone already" };
  return (
    <>
      <ul class="plan">
        {files.map(({ name, action, problem, uncertain }) => (
          <li key={name}>
            <span class="path">{plain(name)}</span>{" "}
            {problem ? `left alone: ${plain(problem)}` : (words[action] ?? action)}
            {uncertain && <span class="tag waiting">uncertain</span>}
          </li>
        ))}
      </ul>
      {files.some((file) => file.uncertain && isDue(file)) && (
        <label>
          <input type="checkbox" name="uncertain" /> Undo the uncertain files too, which may not be
          this agent's work
        </label>
      )}
      {REASON}
    </>
  );
}

/**
 * @param {string} turn
 * @param {string[]} paths Those on show, as the turn may grow while the question waits.
 */
async function undoAll(turn, paths) {
  const plan = await call("turn/undo", { turn, paths, dry_run: true, uncertain: true });
  const body = <Plan files={plan.files} />;
  const answer = await ask({ title: "Undo this turn?", body, yes: "Undo", danger: true });
  if (!answer) return;
  const choices = { uncertain: "uncertain" in answer, reason: answer.text.trim() || null };
  /** @type {{files: UndoneFile[]}} */
  const { files } = await call("turn/undo", { turn, paths, ...choices });
  const left = files.filter((file) => file.problem);
  const why = left.slice(0, 3).map((file) => ` ${file.name} was left alone: ${file.problem}.`);
  const more = left.length > 3 ? ` So were ${left.length - 3} more.` : "";
  say(`Undid ${counted(files.filter(isDue).length, "file")}.${why.join("")}${more}`, !!left[0]);
}

/** @param {{id: string, turns: Summary[]}} props */
export function Turn({ id, turns }) {
  const { value, error } = useCall("turn/files", { turn: id }, asListed, JSON.stringify(turns));
  if (!value) return <Loading error={error} />;
  const { turn, files } = value;
  const paths = files.map((file) => file.path);
  return (
    <article class="view">
      <Header back={href()} title={turn.prompt || "A turn"}>
        <span>{plain(turn.agent)}</span>
        <span>{when(turn.ended)}</span>
        {turn.ending !== "stopped" && <span class="tag waiting">{turn.ending}</span>}
        <Counts {...turn} />
      </Header>
      {turn.problem && <p class="warning">{plain(turn.problem)}</p>}
      <div class="files">
        <ul class="rows" aria-label="Files">
          {files.map((file) => (
            <li key={file.name}>
              <a href={href("turn", id, file.name)}>
                <span class="path">{plain(file.name)}</span>
                <StatusTag status={file.status} />
                <small>
                  <Counts {...file} /> {plain(file.remarks.join(", "))}
                  {file.uncertain && ` · uncertain: ${plain(file.uncertain)}`}
                  {` · ${file.review === "gate" ? "reviewed at the gate" : (file.review ?? "unreviewed")}`}
                </small>
              </a>
            </li>
          ))}
        </ul>
      </div>
      {files.length > 0 && (
        <footer class="buttons">
          <button class="danger" onClick={() => undoAll(id, paths).catch(complain)}>
            Undo everything…
          </button>
          <button
            class="solid"
            disabled={!turn.unreviewed}
            onClick={() => call("turn/keep", { turn: id, paths }).catch(complain)}
          >
            Keep everything
          </button>
        </footer>
      )}
    </article>
  );
}

/** @param {{id: string, name: string}} props */
export function TurnFile({ id, name }) {
  const file = { turn: id, name };
  const { value, error } = useCall("turn/show", file, withLanguage);
  if (!value) return <Loading error={error} />;
  const { shown } = value;
  const { version = "", uncertain: doubt } = shown.turn ?? {};
  const warning = doubt && <p>This may not be the agent's work: {plain(doubt)}.</p>;

  /**
   * @param {string} done
   * @param {object} fields
   */
  async function send(done, fields) {
    await call("turn/decide", { ...file, version, uncertain: Boolean(doubt), ...fields });
    say(`${done} ${name}.`);
    /** @type {{files: File[]}} */
    const { files } = await call("turn/files", { turn: id });
    const waiting = files.filter((each) => !each.review);
    const next = waiting.find((each) => each.name > name) ?? waiting[0];
    if (location.hash === href("turn", id, name)) moveOn("turn", id, ...(next ? [next.name] : []));
    return true;
  }

  /** @param {Work} work */
  async function keep(work) {
    const isChanged = work.text !== undefined;
    const question = { title: `Write your version of ${name}?`, body: warning, yes: "Write" };
    if (isChanged && doubt && !(await ask(question))) return false;
    return send(isChanged ? "Wrote your version of" : "Kept", { action: "keep", ...work });
  }

  /** @param {Work} work */
  async function undo({ comments }) {
    const body = [warning, REASON];
    const answer = await ask({ title: `Undo ${name}?`, body, yes: "Undo", danger: true });
    if (!answer) return false;
    return send("Undid", { action: "undo", reason: answer.text.trim() || null, comments });
  }

  return (
    <Diff
      {...value}
      draft={href("turn", id, name, version)}
      back={href("turn", id)}
      yes={{ label: "Keep", run: keep }}
      no={{ label: "Undo file…", run: undo }}
    />
  );
}
