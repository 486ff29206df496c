// A past turn, and one of its files. The daemon has the rules and the words for what is decided.
/** @import { Corrections, Work } from "../diff/corrections.jsx" */
/** @import { Unsent } from "./unsent.js" */
/** @import { Shown, TurnFile as File, TurnFiles, Undone } from "../common/types.js" */
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useCell } from "../common/cell.js";
import { call } from "../common/daemon.js";
import { Diff } from "../diff/diff.jsx";
import { drafts, keepDraft } from "../diff/drafts.js";
import { ask, complain, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { draftKey, hasUnsentWork, moveComments, unsentWork } from "./unsent.js";
import { Counts, Header, Loading, StatusTag, useCall, withLanguage } from "../common/widgets.jsx";
import { plain, when } from "../common/words.js";
import { REASON, askForText, forgetTyped } from "../diff/writing.jsx";

const asListed = async (/** @type {TurnFiles} */ listed) => listed;
const NAMED_FILES = 3;
/** @type {Map<string, {top: number, name?: string}>} By turn: its list's scroll and last file. */
const places = new Map();

/** @param {Unsent} unsent */
function asWork({ file: { name, version }, draft: { text, comments } }) {
  return { name, version, text, comments };
}

/** @param {TurnFiles} listed */
async function keepAll(listed) {
  const unsent = await unsentWork(listed);
  const questions = unsent.flatMap(({ file, draft }) =>
    file.question && draft.text !== undefined
      ? [<p key={file.name}>{plain(file.question)}</p>]
      : [],
  );
  const uncertain = questions.length > 0;
  const question = { title: "Write your versions?", body: questions, yes: "Write", danger: true };
  if (uncertain && !(await ask(question))) return;
  const fields = { turn: listed.turn.id, version: listed.version, work: unsent.map(asWork) };
  const { summary } = await call("turn/keep", { ...fields, uncertain });
  for (const { key } of unsent) keepDraft(key, null);
  say(`${summary}.`);
}

/** @param {{plan: Undone}} props */
function Plan({ plan }) {
  return (
    <>
      <ul class="plan">
        {plan.files.map(({ name, words }) => (
          <li key={name}>
            <span class="path">{plain(name)}</span> {plain(words)}
          </li>
        ))}
      </ul>
      {plan.uncertain_question && (
        <label>
          <input type="checkbox" name="uncertain" /> {plain(plan.uncertain_question)}
        </label>
      )}
    </>
  );
}

/** @param {Undone} undone */
function report({ files, summary, is_whole: isWhole }) {
  const leftOut = files.filter((file) => file.problem || file.remark);
  const lines = leftOut.slice(0, NAMED_FILES).map((file) => `${file.name}: ${file.words}`);
  if (leftOut.length > NAMED_FILES) lines.push(`And ${leftOut.length - NAMED_FILES} more`);
  say(`${[summary, ...lines].join(". ")}.`, !isWhole);
}

/** @param {TurnFiles} listed */
export async function undoAll(listed) {
  const choice = { turn: listed.turn.id, version: listed.version };
  /** @type {Undone} */
  const plan = await call("turn/undo", { ...choice, dry_run: true, uncertain: true });
  if (!plan.question) return report(plan);
  const body = <Plan plan={plan} />;
  const words = listed.turn.undoes
    ? { title: "Take this undo back?", yes: "Take back" }
    : { title: plan.question, yes: "Undo" };
  const reasonKey = href("turn", listed.turn.id);
  const about = { path: listed.turn.workspace };
  const answer = await askForText(reasonKey, about, REASON, { ...words, body, danger: true });
  if (!answer) return;
  const unsent = await unsentWork(listed);
  const fields = { uncertain: "uncertain" in answer, reason: answer.text.trim() || null };
  /** @type {Undone} */
  const undone = await call("turn/undo", { ...choice, ...fields, work: unsent.map(asWork) });
  report(undone);
  // If nothing was undone, the reason went nowhere, and is there for the next try.
  if (undone.turn) forgetTyped(reasonKey, REASON.name);
  // The comments have been sent. Corrections have not, so they can still be copied.
  for (const { key, draft } of unsent)
    keepDraft(key, draft.text === undefined ? null : { ...draft, comments: [] });
}

/** @param {{turn: string, file: File}} props */
function FileRow({ turn, file }) {
  const labels = file.review ? file.labels : [...file.labels, "unreviewed"];
  return (
    <li>
      <a href={href("turn", turn, file.name)}>
        <span class="path">{plain(file.name)}</span>
        <StatusTag status={file.status} />
        {hasUnsentWork(turn, file) && <span class="tag waiting">unsent work</span>}
        <small>
          <Counts {...file} /> {plain(labels.join(" · "))}
        </small>
      </a>
    </li>
  );
}

/** @param {{id: string, turns: object[]}} props `turns` only tells when to list the files again. */
export function Turn({ id, turns }) {
  const { value, error } = useCall("turn/files", { turn: id }, asListed, JSON.stringify(turns));
  return value ? <Listed key={value.turn.id} listed={value} /> : <Loading error={error} />;
}

/** @param {{listed: TurnFiles}} props */
function Listed({ listed }) {
  const { turn, files, notes } = listed;
  useCell(drafts);
  const list = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    const element = list.current;
    const { top = 0, name } = places.get(turn.id) ?? {};
    element?.scrollTo({ top });
    const rows = [...(element?.querySelectorAll("a") ?? [])];
    const last = name && rows.find((row) => row.hash === href("turn", turn.id, name));
    if (last) last.scrollIntoView({ block: "nearest" });
    return () => void places.set(turn.id, { top: element?.scrollTop ?? 0 });
  }, [turn.id]);
  // The list follows an agent that goes on, but a decision names the version that the person came to.
  const [seen, setSeen] = useState(listed.version);
  /** @param {(listed: TurnFiles) => Promise<void>} decision */
  const decide = (decision) => {
    decision({ ...listed, version: seen }).catch(complain);
    // If the list has changed, the daemon's refusal says so once.
    setSeen(listed.version);
  };
  return (
    <article class="view">
      <Header back={href()} title={turn.prompt || "A turn"}>
        <span>{plain(turn.owner)}</span>
        <span>{when(turn.ended)}</span>
        {turn.ending !== "stopped" && <span class="tag waiting">{turn.ending}</span>}
        <Counts {...turn} />
      </Header>
      {turn.problem && <p class="warning">{plain(turn.problem)}</p>}
      <div class="files" ref={list}>
        <ul class="rows" aria-label="Files">
          {files.map((file) => (
            <FileRow key={file.name} turn={turn.id} file={file} />
          ))}
        </ul>
        {notes.map((note) => (
          <p key={note} class="warning">
            {plain(note)}
          </p>
        ))}
      </div>
      {files.length + notes.length > 0 && (
        <footer class="buttons">
          <button class="danger" onClick={() => decide(undoAll)}>
            Undo everything…
          </button>
          <button
            class="solid"
            disabled={!turn.unreviewed && !files.some((file) => hasUnsentWork(turn.id, file))}
            onClick={() => decide(keepAll)}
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
  const prepare = useCallback(
    (/** @type {Shown} */ shown) => {
      moveComments(id, name, shown);
      return withLanguage(shown);
    },
    [id, name],
  );
  const { value, error } = useCall("turn/show", file, prepare);
  const files = useCall("turn/files", { turn: id }, asListed).value?.files ?? [];
  useLayoutEffect(() => {
    places.set(id, { top: places.get(id)?.top ?? 0, name });
  }, [id, name]);
  if (!value) return <Loading error={error} />;
  const { version = "", question } = value.shown.turn ?? {};
  const warning = question && <p>{plain(question)}</p>;

  /**
   * @param {Work} work
   * @param {object} fields
   */
  async function send(work, fields) {
    const uncertain = Boolean(question);
    /** @type {Undone} */
    const {
      summary,
      is_whole: isWhole,
      next,
    } = await call("turn/decide", { ...file, version, uncertain, ...work, ...fields });
    say(`${summary}.`, !isWhole);
    if (location.hash === href("turn", id, name)) moveOn("turn", id, ...(next ? [next] : []));
    return work;
  }

  /** @param {Work} work */
  async function keep(work) {
    const asked = { title: `Write your version of ${name}?`, body: warning, yes: "Write" };
    if (work.text !== undefined && question && !(await ask(asked))) return false;
    return send(work, { action: "keep" });
  }

  /**
   * @param {Work} work
   * @param {Corrections} corrections
   */
  async function undo(work, corrections) {
    const asked = { title: `Undo ${name}?`, body: warning, yes: "Undo", danger: true };
    const answer = await corrections.ask(REASON, asked);
    if (!answer) return false;
    return send(work, { action: "undo", reason: answer.text.trim() || null });
  }

  return (
    <Diff
      {...value}
      draft={draftKey(id, { name, version })}
      back={href("turn", id)}
      among={{
        routes: files.map((each) => ["turn", id, each.name]),
        index: files.findIndex((each) => each.name === name),
      }}
      yes={{ label: "Keep", run: keep }}
      no={{ label: "Undo file…", run: undo }}
    />
  );
}
