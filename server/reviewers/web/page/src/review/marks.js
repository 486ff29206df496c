// Marks in the editor which of a file's hunks are read, and which of their lines are not.
/** @import { Text } from "@codemirror/state" */
/** @import { Lines } from "../common/types.js" */
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { changedLines, documentOf, editsBetween } from "../diff/changes.js";

/** @typedef {{from: number, to: number}} Range Whole lines. It is empty where lines were removed. */

/** @type {import("@codemirror/state").StateEffectType<{all: Range[], unread: Range[]}>} */
export const setMarks = StateEffect.define();

/**
 * Where runs of lines of the daemon's text are in the editor's, which may have been corrected.
 * @param {Lines[]} runs
 * @param {string} text
 * @param {Text} doc
 * @returns {Range[]}
 */
export function rangesOf(runs, text, doc) {
  const original = documentOf(text);
  const edits = editsBetween(text, doc.toString(), changedLines);
  const start = (/** @type {number} */ line) => original.line(Math.min(line, original.lines)).from;
  return runs.map(({ line, count }) => ({
    from: edits.mapPos(start(line), -1),
    to: edits.mapPos(start(line + count), count ? 1 : -1),
  }));
}

/**
 * Give each line of the ranges a class. A range's first line gets another, by which the style sheet
 * finds the removed lines above it.
 * @param {Range[]} ranges
 * @param {Text} doc
 * @param {string} name
 */
function classed(ranges, doc, name) {
  const onLine = Decoration.line({ class: name });
  const onFirst = Decoration.line({ class: `${name}-start` });
  return ranges.flatMap(({ from, to }) => {
    const found = [onFirst.range(doc.lineAt(from).from)];
    for (let at = from; at < to; at = doc.lineAt(at).to + 1)
      found.push(onLine.range(doc.lineAt(at).from));
    return found;
  });
}

export const marks = StateField.define({
  create: () => Decoration.none,
  update(drawn, { effects, changes, newDoc }) {
    const given = effects.find((effect) => effect.is(setMarks))?.value;
    if (!given) return drawn.map(changes);
    const lines = [
      ...classed(given.all, newDoc, "hunk"),
      ...classed(given.unread, newDoc, "unread"),
    ];
    return Decoration.set(lines, true);
  },
  provide: (self) => EditorView.decorations.from(self),
});
