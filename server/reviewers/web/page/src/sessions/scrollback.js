// Finds the reader's place in a terminal's history again, after that is repainted at another width.
/** @import { IBuffer, Terminal } from "@xterm/xterm" */

/** @typedef {{index: number, text: string}} Place A line, counted as the program wrote them. */

/**
 * The lines as the program wrote them, each with its first row. Their text has no blanks, since
 * those at a row's end depend on the width.
 * @param {IBuffer} buffer
 */
function unwrapped(buffer) {
  /** @type {{row: number, text: string}[]} */
  const lines = [];
  for (let row = 0; row < buffer.length; row++) {
    const line = buffer.getLine(row);
    if (!line?.isWrapped || row === 0) lines.push({ row, text: "" });
    lines[lines.length - 1].text += line?.translateToString(true).replaceAll(" ", "") ?? "";
  }
  return lines;
}

/**
 * The line at the top of the view, or null if the view follows the output.
 * @param {Terminal} terminal
 * @returns {Place | null}
 */
export function placeIn({ buffer: { active } }) {
  if (active.viewportY === active.baseY) return null;
  const lines = unwrapped(active);
  const index = lines.findLastIndex(({ row }) => row <= active.viewportY);
  return { index, text: lines[index].text };
}

/**
 * Scroll to the nearest line with the same text, since older lines may have been dropped. If the
 * program has rewritten that line, go to the one that now has its number.
 * @param {Terminal} terminal
 * @param {Place} place
 */
export function returnTo(terminal, { index, text }) {
  const lines = unwrapped(terminal.buffer.active);
  const same = lines.flatMap((line, at) => (line.text === text ? [at] : []));
  const [nearest = index] = same.sort((a, b) => Math.abs(a - index) - Math.abs(b - index));
  if (lines[nearest]) terminal.scrollToLine(lines[nearest].row);
}
