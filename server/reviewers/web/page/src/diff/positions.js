// Relates what is on the screen to positions in a diff's two texts.
/** @import { Chunk } from "@codemirror/merge" */
/** @import { Text } from "@codemirror/state" */
import { getChunks, mergeViewSiblings, uncollapseUnchanged } from "@codemirror/merge";
import { EditorView } from "@codemirror/view";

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
 * @param {Text} old
 * @param {MouseEvent} click
 */
export function oldLineAt(view, old, { target, clientY }) {
  const oldView = mergeViewSiblings(view)?.a;
  if (oldView && !oldView.dom.contains(/** @type {Node} */ (target))) return null;
  // It goes by height, so that a click on the gutter counts too.
  return oldLineAtHeight(view, old, clientY);
}

/**
 * @param {EditorView} view The new side.
 * @param {Text} old
 * @param {number} y From the top of the window.
 */
function oldLineAtHeight(view, old, y) {
  const oldView = mergeViewSiblings(view)?.a;
  if (oldView) return old.lineAt(oldView.lineBlockAtHeight(y - oldView.documentTop).from).number;
  const found = removedRows(view, old).find(({ row }) => {
    const { top, bottom } = row.getBoundingClientRect();
    return top <= y && y < bottom;
  });
  return found?.line ?? null;
}

/**
 * The removed lines that the unified layout has drawn, with their numbers in the old text.
 * @param {EditorView} view
 * @param {Text} old
 */
function removedRows(view, old) {
  return [...view.dom.querySelectorAll(".cm-deletedChunk")].flatMap((hunk) => {
    const position = view.posAtDOM(hunk);
    const chunk = chunksOf(view).find(({ fromB }) => fromB === position);
    if (!chunk) return [];
    const rows = [...hunk.querySelectorAll(".cm-deletedLine")];
    // The middle of a very long hunk is folded, so rows below the fold count from the end.
    const above = rows.length - hunk.querySelectorAll(".cm-collapsedLines ~ *").length;
    const first = old.lineAt(chunk.fromA).number;
    const last = old.lineAt(Math.min(chunk.endA, old.length)).number;
    return rows.map((row, at) => ({
      row,
      line: at < above ? first + at : last - (rows.length - 1 - at),
    }));
  });
}

/**
 * Scroll a removed line to the middle of the pane. Its hunk must be drawn already.
 * @param {EditorView} view The new side.
 * @param {Text} old
 * @param {number} number
 */
export function showRemoved(view, old, number) {
  const oldView = mergeViewSiblings(view)?.a;
  if (oldView) {
    const { from } = old.line(number);
    return oldView.dispatch({ effects: EditorView.scrollIntoView(from, { y: "center" }) });
  }
  const nearest = removedRows(view, old).findLast(({ line }) => line <= number);
  return nearest?.row.scrollIntoView({ block: "center" });
}

/**
 * What a reader has in view: the unfolded ranges, and one line with its distance from the pane's
 * top. That is the cursor's line if it shows, and else the one in the middle. If that is out of
 * view too, as in a deleted file, `removed` is the old text's line in the middle.
 * @param {EditorView} view
 * @param {Text} old
 * @param {HTMLElement} pane
 */
export function inView(view, old, pane) {
  const { top, bottom } = pane.getBoundingClientRect();
  const distance = (/** @type {number} */ at) => (view.coordsAtPos(at)?.top ?? -Infinity) - top;
  const { head } = view.state.selection.main;
  const middle = view.lineBlockAtHeight((top + bottom) / 2 - view.documentTop).from;
  const isShown = (/** @type {number} */ at) => distance(at) >= 0 && distance(at) < bottom - top;
  const position = isShown(head) ? head : middle;
  const isEmpty = view.state.doc.length === 0;
  const removed =
    isShown(position) && !isEmpty ? null : oldLineAtHeight(view, old, (top + bottom) / 2);
  const margin = Math.max(0, Math.min(distance(position), bottom - top - 20));
  // A visible range reaches to the edges of the folds beside it.
  const unfolded = view.visibleRanges.map(({ from, to }) => ({ from: from + 1, to: to - 1 }));
  return { position, margin, unfolded, removed };
}
