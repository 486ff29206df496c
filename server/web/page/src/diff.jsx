// One file under review: its editor, its tools and the two ways to decide.
/** @import { Extension } from "@codemirror/state" */
/** @import { Comment, Shown } from "./types.js" */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useCell } from "./cell.js";
import { connection } from "./daemon.js";
import { drafts, keepDraft } from "./drafts.js";
import { DiffEditor } from "./editor.js";
import { TextField, ask, cancelQuestion, complain, say } from "./messages.jsx";
import { Counts, Header, StatusMark } from "./parts.jsx";
import { counted, plain } from "./words.js";

// The second half of a double click must not decide a file that has only just appeared.
const ARMING_MILLISECONDS = 400;
const SAVE_MILLISECONDS = 300;
const WIDE = "(min-width: 900px)";

/**
 * @typedef {{text?: string, comments: Comment[]}} Work The text is absent if it is untouched.
 * @typedef {{label: string, run(work: Work): Promise<boolean>}} Choice True once it is decided.
 *
 * @typedef {object} Props
 * @property {Shown} shown
 * @property {Extension} language
 * @property {string} draft The key under which corrections are kept.
 * @property {string} back
 * @property {Choice} yes
 * @property {Choice} no
 */

/** One editor after another, as the layout changes, and the person's work in them. */
class Desk {
  /** @type {DiffEditor | undefined} */
  editor;
  #saving = 0;

  /** @param {Pick<Props, "shown" | "language" | "draft">} props */
  constructor(props) {
    this.props = props;
  }

  /** @returns {Work} */
  get work() {
    const { text, comments = [] } = this.editor ?? {};
    return { text: text === this.props.shown.new ? undefined : text, comments };
  }

  /**
   * @param {HTMLElement} parent
   * @param {boolean} sideBySide
   * @param {() => void} redraw
   */
  open(parent, sideBySide, redraw) {
    const { shown, language, draft } = this.props;
    const { text = shown.new, comments = [] } = drafts.value.get(draft) ?? {};
    const changed = () => {
      clearTimeout(this.#saving);
      this.#saving = window.setTimeout(this.save, SAVE_MILLISECONDS);
      redraw();
    };
    const options = { shown, text, comments, language, sideBySide, changed };
    this.editor = new DiffEditor(parent, { ...options, comment: (...at) => this.comment(at) });
    addEventListener("pagehide", this.flush);
    redraw();
    return () => {
      removeEventListener("pagehide", this.flush);
      this.flush();
      this.editor?.destroy();
      this.editor = undefined;
    };
  }

  flush = () => void (this.#saving && this.save());

  save = () => {
    const { work } = this;
    const isEmpty = work.text === undefined && !work.comments.length;
    this.#keep(isEmpty ? null : { version: 1, path: this.props.shown.path, ...work });
  };

  /** @param {import("./drafts.js").Draft | null} draft */
  #keep(draft) {
    clearTimeout(this.#saving);
    this.#saving = 0;
    keepDraft(this.props.draft, draft);
  }

  /** @param {Choice} choice */
  async decide(choice) {
    if (await choice.run(this.work)) this.#keep(null);
  }

  /** @param {number[]} lines */
  async comment([first, last]) {
    const { editor } = this;
    if (!editor) return;
    const old = editor.comments.find((it) => it.line <= first && last <= it.end_line);
    const [line, end] = old ? [old.line, old.end_line] : [first, last];
    const quote = editor.quote(line, end);
    const answer = await ask({
      title: `Comment on ${end > line ? `lines ${line}–${end}` : `line ${line}`}`,
      body: <TextField label={old ? "Comment (empty it to remove it)" : "Comment"} {...old} />,
      yes: "Save",
    });
    if (!answer || editor !== this.editor) return;
    const others = editor.comments.filter((it) => it.line !== line || it.end_line !== end);
    const text = answer.text.trim();
    editor.comments = text ? [...others, { line, end_line: end, text, quote }] : others;
    this.save();
  }
}

/**
 * Letters are keys only outside text fields. Escape leaves the editor.
 * @param {Record<string, () => void>} keys
 * @param {{current: HTMLElement | null}} home
 */
function useKeys(keys, home) {
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    function press(event) {
      const target = /** @type {HTMLElement} */ (event.target);
      const mod = event.ctrlKey || event.metaKey;
      if (target.closest("dialog") || event.defaultPrevented || event.altKey) return;
      if (event.key === "Escape") home.current?.focus();
      const isTyping = target.isContentEditable || target.matches("input");
      const action = mod ? !event.repeat && keys[`Mod+${event.key}`] : !isTyping && keys[event.key];
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}

/** @param {Props} props */
export function Diff({ shown, language, draft, back, yes, no }) {
  const desk = useMemo(() => new Desk({ shown, language, draft }), [shown, language, draft]);
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  const [, setDrawn] = useState(0);
  const [isBusy, setBusy] = useState(true);
  const [sideBySide, setSideBySide] = useState(
    () => localStorage.getItem("layout") === "side by side" && matchMedia(WIDE).matches,
  );
  const canDecide = useCell(connection) === "connected" && !isBusy;

  useLayoutEffect(() => {
    const redraw = () => setDrawn((count) => count + 1);
    return pane.current ? desk.open(pane.current, sideBySide, redraw) : undefined;
  }, [desk, sideBySide]);
  useEffect(() => {
    pane.current?.focus({ preventScroll: true });
    const timer = setTimeout(() => setBusy(false), ARMING_MILLISECONDS);
    return () => (clearTimeout(timer), cancelQuestion());
  }, []);

  /** @param {Choice} choice */
  function decide(choice) {
    if (!canDecide) return;
    setBusy(true);
    desk
      .decide(choice)
      .finally(() => setBusy(false))
      .catch(complain);
  }
  function switchLayout() {
    localStorage.setItem("layout", sideBySide ? "unified" : "side by side");
    setSideBySide(!sideBySide);
  }
  const { editor } = desk;
  /** @type {[key: string, label: string, action: () => void][]} */
  const tools = [
    ["p", "Previous hunk", () => editor?.move(-1) || say("There is no hunk above.")],
    ["n", "Next hunk", () => editor?.move(1) || say("There is no hunk below.")],
    ["x", "Drop hunk", () => editor?.drop() || say("The cursor is in no hunk.")],
    ["c", "Comment", () => desk.comment(editor?.selectedLines ?? []).catch(complain)],
    ["e", "Edit", () => editor?.view.focus()],
    ["u", "Undo edit", () => editor?.undo() || say("There is no edit to undo.")],
    ["l", sideBySide ? "Unified" : "Side by side", switchLayout],
  ];
  const keys = Object.fromEntries(tools.map(([key, , action]) => [key, action]));
  useKeys({ ...keys, r: () => decide(no), "Mod+Enter": () => decide(yes) }, pane);

  const invisibles = editor?.invisibles ?? 0;
  const warnings = [...shown.warnings];
  if (invisibles) warnings.push(counted(invisibles, "invisible character"));
  return (
    <article class="view">
      <Header back={back} title={shown.display_path} isPath>
        <StatusMark status={shown.status} />
        <span>{plain(shown.agent)}</span>
        <Counts {...editor?.counts} />
      </Header>
      {warnings.length > 0 && <p class="warning">{plain(warnings.join("; "))}</p>}
      <div class="tools" role="toolbar" aria-label="Diff">
        {tools.map(([key, label, action]) => (
          <button key={key} aria-keyshortcuts={key} onClick={action}>
            {label} <kbd aria-hidden="true">{key}</kbd>
          </button>
        ))}
      </div>
      <section class="diff" ref={pane} tabIndex={-1} aria-label="Changes" />
      <footer class="buttons">
        <button
          class="danger"
          aria-keyshortcuts="r"
          aria-disabled={!canDecide}
          onClick={() => decide(no)}
        >
          {no.label} <kbd aria-hidden="true">r</kbd>
        </button>
        <button
          class="solid"
          aria-keyshortcuts="Control+Enter Meta+Enter"
          aria-disabled={!canDecide}
          onClick={() => decide(yes)}
        >
          {yes.label} <kbd aria-hidden="true">Ctrl ↵</kbd>
        </button>
      </footer>
    </article>
  );
}
