// Relates what is on the screen to positions in a diff's two texts.
/** @import { Chunk } from "@codemirror/merge" */
/** @import { EditorView } from "@codemirror/view" */
import { getChunks, mergeViewSiblings, uncollapseUnchanged } from "@codemirror/merge";

/** @param {EditorView} view */
export const chunksOf = (view) => getChunks(view.state)?.chunks ?? [];

/**
 * Where a position that is in no hunk lies on the other side.
 * @param {readonly Chunk[]} chunks
 * @param {number} position
 * @param {"toA" | "toB"} side The side that it is on.
 */
export function across(chunks, position, side) {
  const above = chunks.findLast((chunk) => chunk[side] <= position);
  return above ? position - above[side] + above[side === "toA" ? "toB" : "toA"] : position;
}

/**
 * Open each fold that hides any of this range of the new text.
 * @param {EditorView} view
 * @param {{from: number, to: number}} range
 */
export function unfold(view, { from, to }) {
  const starts = [];
  for (let at = from; at <= to; at = view.lineBlockAt(at).to + 1) {
    const block = view.lineBlockAt(at);
    if (block.length > view.state.doc.lineAt(block.from).length) starts.push(block.from);
  }
  if (starts.length === 0) return;
  const oldStarts = starts.map((start) => across(chunksOf(view), start, "toB"));
  view.dispatch({ effects: starts.map((start) => uncollapseUnchanged.of(start)) });
  const effects = oldStarts.map((start) => uncollapseUnchanged.of(start));
  mergeViewSiblings(view)?.a.dispatch({ effects });
}

/**
 * The number of the old text's line that a click was on. Null if it was on none.
 * @param {EditorView} view The new side.
 * @param {import("@codemirror/state").Text} old
 * @param {MouseEvent} click
 */
export function oldLineAt(view, old, { target, clientY }) {
  const oldView = mergeViewSiblings(view)?.a;
  if (oldView) {
    if (!oldView.dom.contains(/** @type {Node} */ (target))) return null;
    return old.lineAt(oldView.lineBlockAtHeight(clientY - oldView.documentTop).from).number;
  }
  // It goes by height, so that a click on the gutter counts too.
  const row = [...view.dom.querySelectorAll(".cm-deletedLine")].find((each) => {
    const { top, bottom } = each.getBoundingClientRect();
    return top <= clientY && clientY < bottom;
  });
  const hunk = row?.closest(".cm-deletedChunk");
  const chunk = hunk && chunksOf(view).find(({ fromB }) => fromB === view.posAtDOM(hunk));
  if (!row || !chunk) return null;
  const rows = [...hunk.querySelectorAll(".cm-deletedLine")];
  // The middle of a very long hunk is folded, so rows below the fold count from the end.
  return row.matches(".cm-collapsedLines ~ *")
    ? old.lineAt(chunk.endA).number - (rows.length - 1 - rows.indexOf(row))
    : old.lineAt(chunk.fromA).number + rows.indexOf(row);
}

/**
 * What a reader has in view: the unfolded ranges, and one line with its distance from the pane's
 * top. That is the cursor's line if it shows, and else the one in the middle.
 * @param {EditorView} view
 * @param {HTMLElement} pane
 */
export function inView(view, pane) {
  const { top, bottom } = pane.getBoundingClientRect();
  const distance = (/** @type {number} */ at) => (view.coordsAtPos(at)?.top ?? -Infinity) - top;
  const { head } = view.state.selection.main;
  const middle = view.lineBlockAtHeight((top + bottom) / 2 - view.documentTop).from;
  const position = distance(head) >= 0 && distance(head) < bottom - top ? head : middle;
  const margin = Math.max(0, Math.min(distance(position), bottom - top - 20));
  // A visible range reaches to the edges of the folds beside it.
  const unfolded = view.visibleRanges.map(({ from, to }) => ({ from: from + 1, to: to - 1 }));
  return { position, margin, unfolded };
}
