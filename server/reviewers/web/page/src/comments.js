// Comments on lines of the proposal. They follow their lines through corrections.
/** @import { EditorState } from "@codemirror/state" */
/** @import { Comment } from "./types.js" */
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";

/** @typedef {{from: number, to: number, text: string, quote: string}} Placed */

/** @type {import("@codemirror/state").StateEffectType<Comment[]>} */
export const setComments = StateEffect.define();

/**
 * @param {EditorState} state
 * @param {Comment[]} comments
 * @returns {Placed[]}
 */
function placed({ doc }, comments) {
  const line = (/** @type {number} */ number) => doc.line(Math.min(number, doc.lines));
  return comments.map((it) => ({ ...it, from: line(it.line).from, to: line(it.end_line).to }));
}

const field = StateField.define({
  create: () => /** @type {Placed[]} */ ([]),
  update(all, { effects, changes, state }) {
    for (const effect of effects) if (effect.is(setComments)) return placed(state, effect.value);
    return all.map((it) => ({ ...it, from: changes.mapPos(it.from), to: changes.mapPos(it.to) }));
  },
});

/**
 * @param {EditorState} state
 * @returns {Comment[]}
 */
export function commentsIn(state) {
  const number = (/** @type {number} */ position) => state.doc.lineAt(position).number;
  return state.field(field).map(({ from, to, text, quote }) => ({
    line: number(from),
    end_line: number(to),
    text,
    quote,
  }));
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
    const { line, end_line: last, text } = this.comment;
    const block = document.createElement("div");
    const card = document.createElement("button");
    block.className = "comment";
    card.textContent = last > line ? `${line}–${last}: ${text}` : text;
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
      const card = Decoration.widget({ widget: new Card(comment, edit), block: true, side: 1 });
      return card.range(state.doc.line(comment.end_line).to);
    });
    return Decoration.set(ranges, true);
  });
  return [field.init((state) => placed(state, first)), cards];
}
