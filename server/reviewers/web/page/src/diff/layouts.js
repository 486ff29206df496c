// Draws a diff with CodeMirror, unified or side by side.
/** @import { Extension, Text } from "@codemirror/state" */
import { LanguageDescription, syntaxHighlighting } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { MergeView, unifiedMergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import * as cm from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { changes } from "./changes.js";
import { commentsIn, gaps, leaveGaps } from "./comments.js";
import { INVISIBLE, baseName } from "../common/words.js";

const { EditorView } = cm;
const DIFF = { diffConfig: { override: changes }, collapseUnchanged: { margin: 4, minSize: 4 } };

/** @typedef {{doc: Text, extensions: Extension, isProse?: boolean}} Side */

/**
 * @param {string} path
 * @returns {Promise<Extension>}
 */
export async function languageOf(path) {
  const known = LanguageDescription.matchFilename(languages, baseName(path));
  const language = await known?.load().catch((error) => {
    console.warn("The text is shown without highlighting.", error);
  });
  return language ?? [];
}

/** @param {(event: MouseEvent) => void} [drop] */
function dropButton(drop) {
  const button = Object.assign(document.createElement("button"), { className: "drop" });
  button.textContent = drop ? "Drop" : "→";
  button.title = button.ariaLabel = "Drop this hunk";
  // Without a handler it answers only to a pointer. The bar's button is for the keyboard.
  if (drop) button.onclick = drop;
  else button.tabIndex = -1;
  return button;
}

/**
 * What both texts have.
 * @param {string} label
 * @param {Extension} language
 */
export function common(label, language) {
  return [
    cm.lineNumbers(),
    cm.highlightActiveLineGutter(),
    // A lone CR is text, and must come back as it was.
    EditorState.lineSeparator.of("\n"),
    EditorView.clipboardInputFilter.of((text) => text.replaceAll("\r\n", "\n")),
    EditorView.contentAttributes.of({ "aria-label": label }),
    EditorView.lineWrapping,
    cm.highlightSpecialChars({ addSpecialChars: INVISIBLE }),
    syntaxHighlighting(classHighlighter),
    language,
  ];
}

/**
 * @param {HTMLElement} parent
 * @param {Text} old
 * @param {Side} proposal
 */
export function unified(parent, old, { doc, extensions, isProse }) {
  const diff = unifiedMergeView({
    original: old,
    mergeControls: (type, action) =>
      type === "reject" ? dropButton(action) : document.createElement("span"),
    ...DIFF,
    ...(isProse && { collapseUnchanged: undefined }),
  });
  return new EditorView({ parent, doc, extensions: [extensions, diff] });
}

/**
 * @param {HTMLElement} parent
 * @param {Text} old
 * @param {Side} proposal
 * @param {Extension} language
 */
export function sideBySide(parent, old, proposal, language) {
  const readOnly = [EditorView.editable.of(false), EditorState.readOnly.of(true)];
  const following = EditorView.updateListener.of(({ state, startState }) => {
    if (commentsIn(state) !== commentsIn(startState)) leaveGaps(sides);
  });
  // CodeMirror overlooks a height that changes in the frame in which it has levelled the sides.
  // Reconfiguring makes it level them again.
  const levelling = EditorView.updateListener.of(({ heightChanged }) => {
    if (heightChanged) sides.reconfigure({});
  });
  const sides = new MergeView({
    parent,
    a: { doc: old, extensions: [common("Original text", language), readOnly, gaps, levelling] },
    b: { doc: proposal.doc, extensions: [proposal.extensions, following, levelling] },
    revertControls: "a-to-b",
    renderRevertControl: () => dropButton(),
    ...DIFF,
  });
  leaveGaps(sides);
  return sides;
}
