// One file under review: its editor, its tools and the two ways to decide.
/** @import { Extension } from "@codemirror/state" */
/** @import { Work } from "./corrections.jsx" */
/** @import { Shown } from "./types.js" */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useCell } from "./cell.js";
import { connection } from "./daemon.js";
import { Corrections } from "./corrections.jsx";
import { Explanation } from "./explanation.jsx";
import { cancelQuestion, complain, say } from "./messages.jsx";
import { Counts, Header, StatusTag } from "./widgets.jsx";
import { counted, plain } from "./words.js";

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
 * @property {(work: Work) => Promise<boolean>} run It gives true once the file is decided.
 * @property {boolean} [isWrittenLater] An agent writes the text, so the draft stays until it has.
 *
 * @typedef {object} Props
 * @property {Shown} shown
 * @property {Extension} language
 * @property {string} draft The key under which corrections are kept.
 * @property {Work} [start] What to begin with, in place of the stored draft.
 * @property {string} back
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

/** @param {Props} props */
export function Diff({ shown, language, draft, start, back, yes, no }) {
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
    pane.current?.focus({ preventScroll: true });
    const timer = setTimeout(() => setBusy(false), ARMING_MILLISECONDS);
    return () => (clearTimeout(timer), cancelQuestion());
  }, []);

  /** @param {Choice} choice */
  function decide(choice) {
    if (!canDecide) return;
    setBusy(true);
    const { work } = corrections;
    choice
      .run(work)
      .then(
        (isDecided) =>
          isDecided && corrections.delivered(work, choice === yes, choice.isWrittenLater),
      )
      .finally(() => setBusy(false))
      .catch(complain);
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
    ["c", "Comment", () => corrections.comment(editor?.selectedLines ?? []).catch(complain)],
    ["e", "Edit", () => editor?.view.focus()],
    ["u", "Undo edit", () => editor?.undo() || say("There is no edit to undo.")],
    ["0", "Reset", () => editor?.replace(shown.new)],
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
        <StatusTag status={shown.status} />
        <span title={plain(shown.path)}>{plain(shown.owner)}</span>
        <Counts {...editor?.counts} />
      </Header>
      <Explanation shown={shown} />
      {warnings.length > 0 && <p class="warning">{plain(warnings.join("; "))}</p>}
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
