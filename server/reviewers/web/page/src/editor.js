// A diff whose new side can be edited, unified or side by side.
/** @import { Extension } from "@codemirror/state" */
/** @import { Comment, Shown } from "./types.js" */
import {
  defaultKeymap,
  history,
  historyField,
  historyKeymap,
  indentWithTab,
  undo,
} from "@codemirror/commands";
import { LanguageDescription, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { MergeView, getChunks, unifiedMergeView } from "@codemirror/merge";
import { searchKeymap } from "@codemirror/search";
import { EditorState, Text } from "@codemirror/state";
import * as cm from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { changes } from "./changes.js";
import { commenting, commentsIn, setComments } from "./comments.js";
import { INVISIBLE, baseName } from "./words.js";

const { EditorView } = cm;
const DIFF = { diffConfig: { override: changes }, collapseUnchanged: { margin: 4, minSize: 4 } };

/** @param {string} path */
export async function languageOf(path) {
  return LanguageDescription.matchFilename(languages, baseName(path))?.load();
}

/** @param {string} text */
const documentOf = (text) => Text.of(text.split("\n"));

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
 * @param {string} label
 * @param {Extension} language
 */
function common(label, language) {
  return [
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
 * @typedef {object} Options
 * @property {Shown} shown
 * @property {string} text With the corrections so far.
 * @property {Comment[]} comments
 * @property {Extension} language
 * @property {boolean} sideBySide
 * @property {EditorState} [last] The previous editor's state, whose undo history carries over.
 * @property {() => void} changed
 * @property {(line: number, last: number) => void} comment Called to write a comment.
 */

/** A CodeMirror diff of one file, with the operations on hunks that the toolbar offers. */
export class DiffEditor {
  /**
   * @param {HTMLElement} parent
   * @param {Options} options
   */
  constructor(parent, options) {
    const { shown, text, language } = options;
    this.old = documentOf(shown.old);
    const proposal = { doc: documentOf(text), extensions: this.#editing(options) };
    if (options.sideBySide) {
      const readOnly = [EditorView.editable.of(false), EditorState.readOnly.of(true)];
      const extensions = [cm.lineNumbers(), common("Original text", language), readOnly];
      const sides = { a: { doc: this.old, extensions }, b: proposal };
      const controls = { revertControls: /** @type {const} */ ("a-to-b") };
      const renderRevertControl = () => dropButton();
      this.whole = new MergeView({ parent, ...sides, ...controls, renderRevertControl, ...DIFF });
      this.view = this.whole.b;
    } else {
      const unified = unifiedMergeView({
        original: this.old,
        mergeControls: (type, action) =>
          type === "reject" ? dropButton(action) : document.createElement("span"),
        ...DIFF,
      });
      const extensions = [proposal.extensions, unified];
      this.whole = this.view = new EditorView({ parent, doc: proposal.doc, extensions });
    }
    this.pane = parent;
    // What comes before the first hunk is folded, so that is in view already.
    this.view.dispatch({ selection: { anchor: this.#chunks[0]?.fromB ?? 0 } });
  }

  /** @param {Options} options */
  #editing({ shown, text, comments, language, changed, comment, last }) {
    /** @type {(view: cm.EditorView, block: cm.BlockInfo) => boolean} */
    const click = (view, block) => {
      const { number } = view.state.doc.lineAt(block.from);
      comment(number, number);
      return true;
    };
    // Mod-Enter decides.
    const keys = defaultKeymap.filter(({ key }) => key !== "Mod-Enter");
    return [
      cm.lineNumbers({ domEventHandlers: { click } }),
      cm.highlightActiveLineGutter(),
      common("New text, which you can correct", language),
      history(),
      last?.doc.toString() === text ? historyField.init(() => last.field(historyField)) : [],
      indentUnit.of(shown.new.match(/^(\t| {2,8}(?! ))/m)?.[0] ?? "    "),
      // Tab indents, so it must not lead here on the way through the page.
      EditorView.contentAttributes.of({ tabindex: "-1" }),
      cm.keymap.of([indentWithTab, ...keys, ...historyKeymap, ...searchKeymap]),
      commenting(comments, (it) => comment(it.line, it.end_line)),
      EditorView.updateListener.of((update) => update.docChanged && changed()),
    ];
  }

  get #chunks() {
    return getChunks(this.view.state)?.chunks ?? [];
  }

  /** The new side as it now reads. Each line ends in LF. */
  get text() {
    const text = this.view.state.doc.toString();
    return !text || text.endsWith("\n") ? text : `${text}\n`;
  }

  get comments() {
    return commentsIn(this.view.state);
  }

  set comments(comments) {
    this.view.dispatch({ effects: setComments.of(comments) });
  }

  get counts() {
    /** @type {(doc: Text, from: number, to: number) => number} */
    const lines = (doc, from, to) =>
      doc.lineAt(Math.min(to, doc.length)).number - doc.lineAt(Math.min(from, doc.length)).number;
    const counts = { added: 0, removed: 0 };
    for (const { fromA, toA, fromB, toB } of this.#chunks) {
      counts.added += lines(this.view.state.doc, fromB, toB);
      counts.removed += lines(this.old, fromA, toA);
    }
    return counts;
  }

  /** How many invisible characters the added lines hold. */
  get invisibles() {
    const added = this.#chunks.map(({ fromB, toB }) => this.view.state.sliceDoc(fromB, toB));
    return added.join("").match(INVISIBLE)?.length ?? 0;
  }

  /** The numbers of the first and the last selected line. */
  get selectedLines() {
    const { doc, selection } = this.view.state;
    const { from, to } = selection.main;
    return [doc.lineAt(from).number, doc.lineAt(Math.max(from, to - 1)).number];
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  quote(first, last) {
    const { doc } = this.view.state;
    return doc.sliceString(doc.line(first).from, doc.line(last).to);
  }

  /** @param {number} position */
  #show(position) {
    const anchor = Math.min(position, this.view.state.doc.length);
    // Scroll to the line before, since the removed lines are drawn between the two.
    const above = EditorView.scrollIntoView(Math.max(anchor - 1, 0), { y: "start", yMargin: 80 });
    this.view.dispatch({ selection: { anchor }, effects: anchor ? above : [] });
    if (!anchor) this.pane.scrollTo({ top: 0 });
  }

  /** @param {{fromB: number, endB: number}} chunk */
  #isInView({ fromB, endB }) {
    const { view } = this;
    const block = (/** @type {number} */ at) =>
      view.lineBlockAt(Math.min(at, view.state.doc.length));
    const { top, bottom } = this.pane.getBoundingClientRect();
    return (
      view.documentTop + block(fromB).top < bottom && view.documentTop + block(endB).bottom > top
    );
  }

  /** @param {1 | -1} direction */
  move(direction) {
    const here = this.view.state.selection.main.head;
    const beyond = this.#chunks.filter(({ fromB }) => Math.sign(fromB - here) === direction);
    const chunk = beyond.at(direction === 1 ? 0 : -1);
    if (chunk) this.#show(chunk.fromB);
    return Boolean(chunk);
  }

  /** Drop the hunks that the selection touches. If none is in view, only scroll to them. */
  drop() {
    const { doc, selection } = this.view.state;
    const { from, to } = selection.main;
    const chosen = this.#chunks.filter(({ fromB, endB }) => fromB <= to && from <= endB);
    if (chosen[0] && !chosen.some((chunk) => this.#isInView(chunk))) {
      this.#show(chosen[0].fromB);
      return "shown";
    }
    const edits = chosen.map(({ fromA, toA, fromB, toB }) => ({
      from: fromB,
      to: Math.min(toB, doc.length),
      insert: this.old.slice(fromA, Math.min(toA, this.old.length)),
    }));
    this.view.dispatch({ changes: edits, userEvent: "revert" });
    return edits.length > 0 ? "dropped" : "none";
  }

  /** @param {string} text */
  replace(text) {
    this.view.dispatch({
      changes: { from: 0, to: this.view.state.doc.length, insert: documentOf(text) },
    });
  }

  undo() {
    return undo(this.view);
  }

  destroy() {
    this.whole.destroy();
  }
}
