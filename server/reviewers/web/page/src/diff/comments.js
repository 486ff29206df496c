// Comments on lines of the proposal. They follow their lines through corrections.
/** @import { EditorState, Text, Transaction } from "@codemirror/state" */
/** @import { DecorationSet } from "@codemirror/view" */
/** @import { Comment } from "../common/types.js" */
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";
import { across, chunksOf } from "./positions.js";

/** @type {import("@codemirror/state").StateEffectType<Comment[]>} */
export const setComments = StateEffect.define();

/**
 * Move a comment to the nearest lines that read as its quote, if any begin from `first` to `last`.
 * @param {Comment} comment
 * @param {Text} doc
 * @param {number} first
 * @param {number} last
 * @returns {Comment}
 */
function atItsQuote(comment, doc, first, last) {
  const quote = comment.quote.split("\n");
  let nearest = Infinity;
  for (let line = first; line <= Math.min(last, doc.lines - quote.length + 1); line++) {
    const isNearer = Math.abs(line - comment.line) < Math.abs(nearest - comment.line);
    if (isNearer && quote.every((text, at) => doc.line(line + at).text === text)) nearest = line;
  }
  if (comment.old_line || nearest === Infinity) return comment;
  return { ...comment, line: nearest, end_line: nearest + quote.length - 1 };
}

/**
 * Where a line is after an edit. If it is replaced, it keeps its place among the new lines.
 * @param {number} number
 * @param {Transaction} edit
 */
function lineAfter(number, { changes, startState: { doc }, newDoc }) {
  const { from, to } = doc.line(number);
  let line = newDoc.lineAt(changes.mapPos(from, 1)).number;
  changes.iterChangedRanges((fromA, toA, fromB, toB) => {
    if (from < fromA || toA <= from || toA < to) return;
    const below = newDoc.lineAt(fromB).number + number - doc.lineAt(fromA).number;
    line = Math.min(below, newDoc.lineAt(Math.max(fromB, toB - 1)).number);
  });
  return line;
}

/**
 * A comment after an edit. If the edit brings back the lines that it quotes, it returns to them.
 * @param {Comment} comment
 * @param {Transaction} edit
 */
function followed(comment, edit) {
  const { startState, newDoc } = edit;
  const from = startState.doc.line(comment.line).from;
  const to = startState.doc.line(comment.end_line).to;
  const line = lineAfter(comment.line, edit);
  let moved = { ...comment, line, end_line: Math.max(line, lineAfter(comment.end_line, edit)) };
  edit.changes.iterChangedRanges((fromA, toA, fromB, toB) => {
    if (toA < from || to < fromA) return;
    moved = atItsQuote(moved, newDoc, newDoc.lineAt(fromB).number, newDoc.lineAt(toB).number);
  });
  return moved;
}

/**
 * @param {Comment[]} comments
 * @param {Text} doc
 */
function within(comments, { lines }) {
  return comments.map((it) => ({
    ...it,
    line: Math.min(it.line, lines),
    end_line: Math.min(it.end_line, lines),
  }));
}

const field = StateField.define({
  create: () => /** @type {Comment[]} */ ([]),
  update(all, edit) {
    for (const effect of edit.effects)
      if (effect.is(setComments)) return within(effect.value, edit.newDoc);
    return edit.docChanged ? all.map((it) => followed(it, edit)) : all;
  },
});

/** @param {EditorState} state */
export const commentsIn = (state) => state.field(field);

/**
 * The lines that a comment is on, in words.
 * @param {Omit<Comment, "text">} comment
 */
export function linesOf({ line, end_line: last, old_line: old }) {
  if (old) return `removed line ${old}`;
  return last > line ? `lines ${line}–${last}` : `line ${line}`;
}

/** A comment, drawn below its last line. A click edits it. */
class Card extends WidgetType {
  /**
   * @param {Comment} comment
   * @param {(comment: Comment) => void} edit
   */
  constructor(comment, edit) {
    super();
    this.comment = comment;
    this.edit = edit;
  }

  /** @param {Card} other */
  eq(other) {
    return JSON.stringify(other.comment) === JSON.stringify(this.comment);
  }

  toDOM() {
    const block = document.createElement("div");
    const card = document.createElement("button");
    block.className = "comment";
    card.textContent = `On ${linesOf(this.comment)}: ${this.comment.text}`;
    card.title = "Edit this comment";
    card.onclick = () => this.edit(this.comment);
    block.append(card);
    return block;
  }
}

/**
 * @param {Comment[]} first
 * @param {(comment: Comment) => void} edit
 */
export function commenting(first, edit) {
  const cards = EditorView.decorations.compute([field, "doc"], (state) => {
    const ranges = commentsIn(state).map((comment) => {
      const [position, side] = cardPosition(comment, state.doc);
      const card = Decoration.widget({ widget: new Card(comment, edit), block: true, side });
      return card.range(position);
    });
    return Decoration.set(ranges, true);
  });
  return [field.init((state) => within(first, state.doc)), cards];
}

/**
 * A card hangs above the next line, and not at the end of its own: there, CodeMirror loses the
 * line break when it reads back what was typed. Removed lines are drawn at side -1.
 * @param {Comment} comment
 * @param {Text} doc
 * @returns {[position: number, side: number]}
 */
function cardPosition({ line, end_line: last, old_line: old }, doc) {
  if (old) return [doc.line(line).from, 0];
  return last < doc.lines ? [doc.line(last + 1).from, -2] : [doc.length, 1];
}

/** An unseen copy of a card, and so as tall as it. */
class Gap extends Card {
  toDOM() {
    const block = super.toDOM();
    block.style.visibility = "hidden";
    return block;
  }
}

/** @type {import("@codemirror/state").StateEffectType<DecorationSet>} */
const setGaps = StateEffect.define();

/** The gaps in the old text, when it is drawn beside the new. */
export const gaps = StateField.define({
  create: () => Decoration.none,
  update: (all, edit) => edit.effects.find((effect) => effect.is(setGaps))?.value ?? all,
  provide: (self) => EditorView.decorations.from(self),
});

/**
 * Leave a gap in the old text across from each card, so that the lines below stay level.
 * A card inside a hunk needs none, since CodeMirror levels the two sides at each hunk's end.
 * @param {{a: EditorView, b: EditorView}} sides The old and the new.
 */
export function leaveGaps({ a, b }) {
  const chunks = chunksOf(b);
  const ranges = commentsIn(b.state).flatMap((comment) => {
    const [position, side] = cardPosition(comment, b.state.doc);
    const hunk = chunks.find(({ fromB, toB }) => fromB <= position && position < toB);
    if (hunk && (hunk.fromB < position || hunk.fromA === hunk.toA)) return [];
    const gap = Decoration.widget({ widget: new Gap(comment, () => {}), block: true, side });
    return gap.range(Math.min(across(chunks, position, "toB"), a.state.doc.length));
  });
  if (ranges.length > 0 || a.state.field(gaps).size > 0)
    a.dispatch({ effects: setGaps.of(Decoration.set(ranges, true)) });
}
