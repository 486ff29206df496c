// One file under review: its editor, its tools and the two ways to decide.
/** @import { Extension } from "@codemirror/state" */
/** @import { Start, Work } from "./corrections.jsx" */
/** @import { ComponentChildren } from "preact" */
/** @import { Shown } from "../common/types.js" */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useCell } from "../common/cell.js";
import { CallError, connection, overview } from "../common/daemon.js";
import { Corrections } from "./corrections.jsx";
import { Explanation } from "./explanation.jsx";
import { drafts, keepDraft } from "./drafts.js";
import { cancelQuestion, complain, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { Counts, Header, StatusTag } from "../common/widgets.jsx";
import { counted, plain } from "../common/words.js";

// The second half of a double click must not decide a file that has only just appeared.
const ARMING_MILLISECONDS = 400;
const DROPS = {
  dropped: "",
  shown: "The cursor is in this hunk. Once more drops it.",
  none: "Put the cursor in a hunk first.",
};
const WIDE = "(min-width: 900px)";

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {(work: Work, corrections: Corrections) => Promise<Work | false>} run It gives the
 *   work that it sent, once the file is decided.
 * @property {boolean} [isWrittenLater] An agent writes the text, so the draft stays until it has.
 *
 * @typedef {object} Props
 * @property {Shown} shown
 * @property {Extension} language
 * @property {string} draft The key under which corrections are kept.
 * @property {Start} [start] What to begin with, in place of the stored draft.
 * @property {string} back
 * @property {{routes: string[][], index: number}} among The files to go through, and which this is.
 * @property {string[]} [warnings] Besides those of `shown`.
 * @property {ComponentChildren} [children] Notes to put above the diff.
 * @property {Choice} yes
 * @property {Choice} no
 */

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
      // On a link, Ctrl+Enter asks for a new tab.
      if (target.closest("dialog, nav, a") || event.defaultPrevented || event.altKey) return;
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

/**
 * @param {Props["among"]} among
 * @param {1 | -1} step It goes round at the ends.
 */
function goToFile({ routes, index }, step) {
  if (routes.length > 1) moveOn(...routes[(index + step + routes.length) % routes.length]);
}

/** @param {Pick<Props, "among">} props */
function Pager({ among }) {
  return among.routes.length < 2 || among.index < 0 ? null : (
    <span class="pager">
      <button aria-label="Previous file" aria-keyshortcuts="[" onClick={() => goToFile(among, -1)}>
        ‹
      </button>
      {among.index + 1} of {among.routes.length}
      <button aria-label="Next file" aria-keyshortcuts="]" onClick={() => goToFile(among, 1)}>
        ›
      </button>
    </span>
  );
}

/**
 * Offers the corrections that were kept from an earlier preview of the same diff.
 * @param {{corrections: Corrections}} props
 */
function Earlier({ corrections }) {
  useCell(drafts);
  const open = useCell(overview)?.previews.map(({ id }) => href("preview", id)) ?? [];
  const key = corrections.earlier([...open, corrections.props.draft]);
  return key === undefined ? null : (
    <p class="warning offer">
      <span>You corrected this same proposal before.</span>
      <button onClick={() => corrections.restore(key)}>Use those corrections</button>
      <button onClick={() => keepDraft(key, null)}>Discard them</button>
    </p>
  );
}

/** @param {Props} props */
export function Diff(props) {
  const { shown, language, draft, start, back, among, yes, no } = props;
  const corrections = useMemo(
    () => new Corrections({ shown, language, draft, start }),
    [shown, language, draft, start],
  );
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  const [, setDrawn] = useState(0);
  const [isBusy, setBusy] = useState(true);
  const [sideBySide, setSideBySide] = useState(
    () => localStorage.getItem("layout") === "side by side" && matchMedia(WIDE).matches,
  );
  const canDecide = useCell(connection) === "connected" && !isBusy;

  useLayoutEffect(() => {
    const redraw = () => setDrawn((count) => count + 1);
    return pane.current ? corrections.open(pane.current, sideBySide, redraw) : undefined;
  }, [corrections, sideBySide]);
  useEffect(() => {
    // Someone who was typing when a merge came goes on typing, and their letters are no keys.
    if (!start?.place?.hasFocus) pane.current?.focus({ preventScroll: true });
    const timer = setTimeout(() => setBusy(false), ARMING_MILLISECONDS);
    return () => (clearTimeout(timer), cancelQuestion());
  }, [start]);

  /** @param {Choice} choice */
  function decide(choice) {
    if (!canDecide) return;
    setBusy(true);
    const { work } = corrections;
    choice
      .run(work, corrections)
      .then((sent) => sent && corrections.delivered(sent, choice === yes, choice.isWrittenLater))
      .finally(() => setBusy(false))
      .catch((error) => {
        const isLost = error instanceof CallError && error.code === undefined;
        if (isLost && choice.isWrittenLater) corrections.unanswered(work);
        complain(error);
      });
  }
  function switchLayout() {
    localStorage.setItem("layout", sideBySide ? "unified" : "side by side");
    setSideBySide(!sideBySide);
  }
  const { editor } = corrections;
  /** @type {[key: string, label: string, action: () => void][]} */
  const tools = [
    ["p", "Previous hunk", () => editor?.move(-1) || say("There is no hunk above.")],
    ["n", "Next hunk", () => editor?.move(1) || say("There is no hunk below.")],
    ["x", "Drop hunk", () => say(DROPS[editor?.drop() ?? "none"])],
    ["c", "Comment", () => editor && corrections.comment(editor.selectedLines).catch(complain)],
    ["e", "Edit", () => editor?.view.focus()],
    ["u", "Undo edit", () => editor?.undo() || say("There is no edit to undo.")],
    ["0", "Reset", () => editor?.replace(shown.new)],
    ["l", sideBySide ? "Unified" : "Side by side", switchLayout],
  ];
  const keys = Object.fromEntries(tools.map(([key, , action]) => [key, action]));
  useKeys(
    {
      ...keys,
      "[": () => goToFile(among, -1),
      "]": () => goToFile(among, 1),
      r: () => decide(no),
      "Mod+Enter": () => decide(yes),
    },
    pane,
  );

  const invisibles = editor?.invisibles ?? 0;
  const warnings = [...new Set([...(props.warnings ?? []), ...shown.warnings])];
  if (invisibles) warnings.push(counted(invisibles, "invisible character"));
  return (
    <article class="view">
      <Header back={back} title={shown.display_path} isPath>
        <StatusTag status={shown.status} />
        <span title={plain(shown.path)}>{plain(shown.owner)}</span>
        <Counts {...editor?.counts} />
        <Pager among={among} />
      </Header>
      <Explanation shown={shown} />
      {warnings.length > 0 && <p class="warning">{plain(warnings.join("; "))}</p>}
      {props.children}
      <Earlier corrections={corrections} />
      <div class="tools" role="toolbar" aria-label="Diff">
        {tools.map(([key, label, action]) => (
          <button key={key} aria-keyshortcuts={key} onClick={action}>
            {label} <kbd aria-hidden="true">{key}</kbd>
          </button>
        ))}
      </div>
      <section
        class={shown.old ? "diff" : "diff from-nothing"}
        ref={pane}
        tabIndex={-1}
        aria-label="Changes"
      />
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
