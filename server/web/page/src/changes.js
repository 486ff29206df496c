// Finds the changes between two texts: lines first, then the characters in those that differ.
// CodeMirror's own diff goes by characters throughout, and on a large file gives up or takes long.
import { Change, diff } from "@codemirror/merge";
import { diffArrays } from "diff";

const MILLISECONDS = 1500;
// In a larger hunk, lines are not compared word by word.
const DETAILED_CHARACTERS = 20_000;

/** @param {string} text */
function lines(text) {
  const found = [];
  for (let from = 0, to = 0; from < text.length; from = to) {
    to = text.indexOf("\n", from) + 1 || text.length;
    found.push(text.slice(from, to));
  }
  return found;
}

/**
 * @param {string} a
 * @param {string} b
 */
function changedLines(a, b) {
  const parts = diffArrays(lines(a), lines(b), { timeout: MILLISECONDS });
  if (!parts) return [new Change(0, a.length, 0, b.length)];
  /** @type {Change[]} */
  const hunks = [];
  let [atA, atB] = [0, 0];
  for (const { value, added, removed } of parts) {
    const length = value.reduce((sum, line) => sum + line.length, 0);
    const [toA, toB] = [atA + (added ? 0 : length), atB + (removed ? 0 : length)];
    if (added || removed) {
      const last = hunks.at(-1)?.toA === atA && hunks.at(-1)?.toB === atB ? hunks.pop() : null;
      hunks.push(new Change(last?.fromA ?? atA, toA, last?.fromB ?? atB, toB));
    }
    [atA, atB] = [toA, toB];
  }
  return hunks;
}

/**
 * @param {string} a
 * @param {string} b
 */
export function changes(a, b) {
  return changedLines(a, b).flatMap((hunk) => {
    const { fromA, toA, fromB, toB } = hunk;
    if (toA - fromA + toB - fromB > DETAILED_CHARACTERS) return hunk;
    return diff(a.slice(fromA, toA), b.slice(fromB, toB), { scanLimit: 500 }).map(
      (it) => new Change(fromA + it.fromA, fromA + it.toA, fromB + it.fromB, fromB + it.toB),
    );
  });
}
