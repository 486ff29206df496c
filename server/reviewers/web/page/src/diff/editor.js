// A diff whose new side can be edited, unified or side by side.
/** @import { Extension, Text } from "@codemirror/state" */
/** @import { Comment, Texts } from "../common/types.js" */
import {
  defaultKeymap,
  history,
  historyField,
  historyKeymap,
  indentWithTab,
  isolateHistory,
  undo,
} from "@codemirror/commands";
import { indentUnit } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import * as cm from "@codemirror/view";
import { changedLines, changes, documentOf, editsBetween } from "./changes.js";
import { commenting, commentsIn, setComments } from "./comments.js";
import { common, sideBySide, unified } from "./layouts.js";
import { across, chunksOf, inView, oldLineAt, showRemoved, unfold } from "./positions.js";
import { INVISIBLE } from "../common/words.js";

const { EditorView } = cm;

/**
 * @typedef {Omit<Comment, "text">} Lines The lines that a comment is on.
 * @typedef {DiffEditor["place"]} Place
 *
 * @typedef {object} Options
 * @property {Texts} shown
 * @property {string} text With the corrections so far.
 * @property {Comment[]} comments
 * @property {Extension} language
 * @property {boolean} sideBySide
 * @property {boolean} [isProse] It is read whole, so nothing is folded.
 * @property {Place} [last] Where the previous editor was left.
 * @property {() => void} changed
 * @property {(lines: Lines) => void} comment Called to write a comment.
 */

/** A CodeMirror diff of one file, with the operations on hunks that the toolbar offers. */
export class DiffEditor {
  /** @type {number | undefined} The removed line that was clicked, until the cursor moves. */
  #oldLine;
  /** @type {cm.EditorView} The new side. */
  view;

  /**
   * @param {HTMLElement} parent
   * @param {Options} options
   */
  constructor(parent, options) {
    const { shown, text, language, isProse } = options;
    this.old = documentOf(shown.old);
    const proposal = { doc: documentOf(text), extensions: this.#editing(options), isProse };
    const layOut = options.sideBySide ? sideBySide : unified;
    this.whole = layOut(parent, this.old, proposal, language);
    this.view = "b" in this.whole ? this.whole.b : this.whole;
    this.pane = parent;
    this.whole.dom.addEventListener("click", (event) => this.#clicked(event, options.comment));
    this.#unfoldComments();
    if (options.last) this.#returnTo(options.last);
    // What comes before the first hunk is folded, so that is in view already.
    else this.view.dispatch({ selection: { anchor: this.#chunks[0]?.fromB ?? 0 } });
  }

  /** What the next editor needs to go on from here, in another layout or after a merge. */
  get place() {
    const { view } = this;
    return { state: view.state, hasFocus: view.hasFocus, ...inView(view, this.old, this.pane) };
  }

  /** @param {Place} place */
  #returnTo({ state, hasFocus, position, margin, unfolded, removed }) {
    const { view } = this;
    const edits = editsBetween(state.doc.toString(), view.state.doc.toString(), changes);
    const selection = state.selection.map(edits);
    for (const { from, to } of unfolded.filter((range) => range.from <= range.to))
      unfold(view, { from: edits.mapPos(from), to: edits.mapPos(to) });
    const where = /** @type {const} */ ({ y: "start", yMargin: margin });
    view.dispatch({ selection, effects: EditorView.scrollIntoView(edits.mapPos(position), where) });
    // The hunk is drawn in the next frame. After a merge, the old text may be shorter.
    if (removed && removed <= this.old.lines)
      requestAnimationFrame(() => view.dom.isConnected && showRemoved(view, this.old, removed));
    if (hasFocus) view.focus();
  }

  /**
   * A click on the old text moves the cursor to the same place. One on a line's number comments.
   * @param {MouseEvent} event
   * @param {Options["comment"]} comment
   */
  #clicked(event, comment) {
    const { view } = this;
    const target = /** @type {Element} */ (event.target);
    // A button or a fold has acted already, and may have left the page by now.
    if (!target.isConnected || target.closest("button, .cm-collapsedLines")) return;
    const isNumber = target.closest(".cm-lineNumbers");
    const oldLine = oldLineAt(view, this.old, event);
    this.#forgetOldLine();
    if (oldLine) {
      const { from } = this.old.line(oldLine);
      const chunk = this.#chunks.find(({ fromA, toA }) => fromA <= from && from < toA);
      const anchor = chunk?.fromB ?? across(this.#chunks, from, "toA");
      // The old text takes no typing, so letters are keys again.
      this.pane.focus({ preventScroll: true });
      view.dispatch({ selection: { anchor: Math.min(anchor, view.state.doc.length) } });
      this.#oldLine = chunk && oldLine;
      target.closest("div.cm-deletedLine")?.classList.add("chosen");
    } else if (isNumber) {
      const block = view.lineBlockAtHeight(event.clientY - view.documentTop);
      view.dispatch({ selection: { anchor: block.from } });
    }
    if (isNumber) comment(this.selectedLines);
  }

  #forgetOldLine() {
    this.#oldLine = undefined;
    this.pane.querySelector(".cm-deletedLine.chosen")?.classList.remove("chosen");
  }

  #unfoldComments() {
    const { doc } = this.view.state;
    for (const { line, end_line: last } of this.comments)
      unfold(this.view, { from: doc.line(line).from, to: doc.line(last).to });
  }

  /** @param {Options} options */
  #editing({ shown, text, comments, language, changed, comment, last }) {
    // Mod-Enter decides.
    const keys = defaultKeymap.filter(({ key }) => key !== "Mod-Enter");
    return [
      common("New text, which you can correct", language),
      history(),
      last?.state.doc.toString() === text
        ? historyField.init(() => last.state.field(historyField))
        : [],
      indentUnit.of(shown.new.match(/^(\t| {2,8}(?! ))/m)?.[0] ?? "    "),
      // Tab indents, so it must not lead here on the way through the page.
      EditorView.contentAttributes.of({ tabindex: "-1" }),
      cm.keymap.of([indentWithTab, ...keys, ...historyKeymap, ...searchKeymap]),
      commenting(comments, comment),
      EditorView.updateListener.of(({ docChanged, selectionSet }) => {
        if (this.#oldLine && (docChanged || selectionSet)) this.#forgetOldLine();
        if (docChanged) changed();
      }),
      // A drop or a reset is one step to undo, however soon typing follows it.
      EditorState.transactionExtender.of((edit) =>
        edit.isUserEvent("revert") ? { annotations: isolateHistory.of("full") } : null,
      ),
    ];
  }

  get #chunks() {
    return chunksOf(this.view);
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
    this.#unfoldComments();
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

  /** @returns {Lines} The selected lines, or the removed line that was clicked. */
  get selectedLines() {
    const { doc, selection } = this.view.state;
    const { from, to } = selection.main;
    const first = doc.lineAt(from);
    const last = doc.lineAt(Math.max(from, to - 1));
    const old = this.#oldLine;
    const quote = old ? this.old.line(old).text : doc.sliceString(first.from, last.to);
    return { line: first.number, end_line: last.number, quote, old_line: old };
  }

  /** @param {number} position */
  show(position) {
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
    if (chunk) this.show(chunk.fromB);
    return Boolean(chunk);
  }

  /** Drop the hunks that the selection touches. If none is in view, only scroll to them. */
  drop() {
    const { doc, selection } = this.view.state;
    const { from, to } = selection.main;
    const chosen = this.#chunks.filter(({ fromB, endB }) => fromB <= to && from <= endB);
    if (chosen[0] && !chosen.some((chunk) => this.#isInView(chunk))) {
      this.show(chosen[0].fromB);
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

  /**
   * Only the lines that differ are replaced, so that comments and the cursor keep their places.
   * @param {string} text
   */
  replace(text) {
    const edits = editsBetween(this.view.state.doc.toString(), text, changedLines);
    this.view.dispatch({ changes: edits, userEvent: "revert" });
  }

  undo() {
    return undo(this.view);
  }

  destroy() {
    this.whole.destroy();
  }
}
