// One text under review: its editor, its tools and the ways to decide it.
/** @import { Corrections, Work } from "./corrections.jsx" */
/** @import { ComponentChildren } from "preact" */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useCell } from "../common/cell.js";
import { overview } from "../common/daemon.js";
import { useArmed, useKeys } from "../common/keys.js";
import { cancelQuestion, complain, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { Counts, Header } from "../common/widgets.jsx";
import { counted, plain } from "../common/words.js";
import { drafts, keepDraft } from "./drafts.js";

const DROPS = {
  dropped: "",
  shown: "The cursor is in this hunk. Once more drops it.",
  none: "Put the cursor in a hunk first.",
};
const WIDE = "(min-width: 900px)";

/**
 * @typedef {object} Choice A way to decide. Only one runs at a time.
 * @property {string} label
 * @property {string} [key]
 * @property {"solid" | "danger" | "tool"} [look] A tool is drawn in the toolbar, not the footer.
 * @property {(work: Work) => Promise<unknown>} run
 *
 * @typedef {{label: string, key?: string, look?: string, press(): void, isOff?: boolean}} Control
 *
 * @typedef {object} Props
 * @property {Corrections} corrections
 * @property {string} title
 * @property {string} back
 * @property {ComponentChildren} facts What to put beside the title.
 * @property {{routes: string[][], index: number}} [among] The files to go through, and which this is.
 * @property {string[]} warnings
 * @property {ComponentChildren} [children] Notes to put above the text.
 * @property {Choice[]} choices
 * @property {Record<string, () => void>} [keys] Those that have no button.
 */

/**
 * @param {Props["among"]} among
 * @param {1 | -1} step It goes round at the ends.
 */
function goToFile(among, step) {
  const { routes = [], index = 0 } = among ?? {};
  if (routes.length > 1) moveOn(...routes[(index + step + routes.length) % routes.length]);
}

/** @param {Pick<Props, "among">} props */
function Pager({ among }) {
  return !among || among.routes.length < 2 || among.index < 0 ? null : (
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
 * Offers the corrections that were kept from an earlier proposal of the same text.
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

/** @param {{controls: Control[]}} props */
function Buttons({ controls }) {
  return controls.map(({ label, key, look, press, isOff }) => (
    <button
      key={key ?? label}
      class={look}
      aria-keyshortcuts={key}
      aria-disabled={isOff}
      onClick={press}
    >
      {label}{" "}
      {key && (
        <kbd aria-hidden="true">
          {key.replace("Control+", "Ctrl ").replace("Shift+", "⇧ ").replace("Enter", "↵")}
        </kbd>
      )}
    </button>
  ));
}

/**
 * The tools that change the text or the place in it, and decide nothing.
 * @param {Corrections} corrections
 * @param {Control} layout
 * @returns {Control[]}
 */
function editingTools(corrections, layout) {
  const { editor, props } = corrections;
  /** @type {(key: string, label: string, press: () => void) => Control} */
  const tool = (key, label, press) => ({ key, label, press });
  const forText = [
    tool("c", "Comment", () => editor && corrections.comment(editor.selectedLines).catch(complain)),
    tool("e", "Edit", () => editor?.view.focus()),
    tool("u", "Undo edit", () => editor?.undo() || say("There is no edit to undo.")),
    tool("0", "Reset", () => editor?.replace(props.shown.new)),
  ];
  if (props.isProse) return forText;
  return [
    tool("p", "Previous hunk", () => editor?.move(-1) || say("There is no hunk above.")),
    tool("n", "Next hunk", () => editor?.move(1) || say("There is no hunk below.")),
    tool("x", "Drop hunk", () => say(DROPS[editor?.drop() ?? "none"])),
    ...forText,
    layout,
  ];
}

/**
 * Keep an editor in `pane`, and return the tool that switches its layout.
 * @param {Corrections} corrections
 * @param {{current: HTMLElement | null}} pane
 * @returns {Control}
 */
function useEditor(corrections, pane) {
  const { start, isProse } = corrections.props;
  const [, setDrawn] = useState(0);
  const [sideBySide, setSideBySide] = useState(
    () => !isProse && localStorage.getItem("layout") === "side by side" && matchMedia(WIDE).matches,
  );
  useLayoutEffect(() => {
    const redraw = () => setDrawn((count) => count + 1);
    return pane.current ? corrections.open(pane.current, sideBySide, redraw) : undefined;
  }, [corrections, pane, sideBySide]);
  useEffect(() => {
    // Someone who was typing when a merge came goes on typing, and their letters are no keys.
    if (!start?.place?.hasFocus) pane.current?.focus({ preventScroll: true });
    return cancelQuestion;
  }, [start, pane]);
  function press() {
    localStorage.setItem("layout", sideBySide ? "unified" : "side by side");
    setSideBySide(!sideBySide);
  }
  return { key: "l", label: sideBySide ? "Unified" : "Side by side", press };
}

/**
 * Give each choice a control, which is off until the view is armed and while a choice runs.
 * @param {Choice[]} choices
 * @param {Corrections} corrections
 * @returns {Control[]}
 */
function useChoices(choices, corrections) {
  const [isBusy, setBusy] = useState(false);
  const isOff = !useArmed() || isBusy;
  /** @param {Choice} choice */
  function decide({ run }) {
    if (isOff) return;
    setBusy(true);
    run(corrections.work)
      .catch(complain)
      .finally(() => setBusy(false));
  }
  return choices.map((choice) => ({ ...choice, isOff, press: () => decide(choice) }));
}

/** @param {Props} props */
export function Diff({ corrections, title, back, facts, among, children, ...props }) {
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  const tools = editingTools(corrections, useEditor(corrections, pane));
  const choices = useChoices(props.choices, corrections);
  const keys = { ...props.keys, "[": () => goToFile(among, -1), "]": () => goToFile(among, 1) };
  /** @type {(control: Control) => (event: KeyboardEvent) => void} A held key decides only once. */
  const once = (control) => (event) => event.repeat || control.press();
  useKeys(
    {
      ...keys,
      ...Object.fromEntries(tools.map((it) => [it.key, it.press])),
      ...Object.fromEntries(choices.flatMap((it) => (it.key ? [[it.key, once(it)]] : []))),
    },
    pane,
  );
  const { editor } = corrections;
  const { shown, isProse } = corrections.props;
  const warnings = [...new Set(props.warnings)];
  if (editor?.invisibles) warnings.push(counted(editor.invisibles, "invisible character"));
  return (
    <article class="view">
      <Header back={back} title={title} isPath={!isProse}>
        {facts}
        {!isProse && <Counts {...editor?.counts} />}
        <Pager among={among} />
      </Header>
      {warnings.length > 0 && <p class="warning">{plain(warnings.join("; "))}</p>}
      {children}
      <Earlier corrections={corrections} />
      <div class="tools" role="toolbar" aria-label="Diff">
        <Buttons controls={[...tools, ...choices.filter((it) => it.look === "tool")]} />
      </div>
      <section
        class={`diff ${shown.old ? "" : "from-nothing"} ${isProse ? "prose" : ""}`}
        ref={pane}
        tabIndex={-1}
        aria-label={isProse ? "Text" : "Changes"}
      />
      <footer class="buttons">
        <Buttons controls={choices.filter((it) => it.look !== "tool")} />
      </footer>
    </article>
  );
}
