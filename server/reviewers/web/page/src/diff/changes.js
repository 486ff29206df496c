// Finds the changes between two texts: lines first, then the characters in those that differ.
// CodeMirror's own diff goes by characters throughout, and on a large file gives up or takes long.
import { Change, diff } from "@codemirror/merge";
import { ChangeSet, Text } from "@codemirror/state";
import { diffArrays } from "diff";

const MILLISECONDS = 1500;
const FIRST_WINDOW = 2048;
// The texts count as back in step after this many equal characters, in this many lines.
const IN_STEP = { characters: 150, lines: 6 };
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
 * The length of the whole lines with which both begin.
 * @param {string} a
 * @param {string} b
 */
function common(a, b) {
  let at = 0;
  for (const step of [4096, 64, 1]) {
    while (at + step <= a.length && a.slice(at, at + step) === b.slice(at, at + step)) at += step;
  }
  return a.slice(0, at).lastIndexOf("\n") + 1;
}

/**
 * The lines that differ up to where the texts are in step again. The cost of a diff grows with the
 * square of its changes, so it looks no further than it must.
 * @param {string} a
 * @param {string} b
 * @param {number} deadline
 */
function untilInStep(a, b, deadline) {
  for (let size = FIRST_WINDOW; ; size *= 4) {
    const heads = [a, b].map((text) => text.slice(0, text.indexOf("\n", size) + 1 || undefined));
    const timeout = Math.max(deadline - performance.now(), 1);
    const found = diffArrays(lines(heads[0]), lines(heads[1]), { timeout });
    if (!found) break;
    const runs = found.map((run) => ({ ...run, length: run.value.join("").length }));
    const end = runs.findIndex(
      (it) =>
        !it.added && !it.removed && it.count >= IN_STEP.lines && it.length >= IN_STEP.characters,
    );
    if (end >= 0) return runs.slice(0, end + 1);
    if (size >= Math.max(a.length, b.length)) return runs;
  }
  return [
    { added: false, removed: true, length: a.length },
    { added: true, removed: false, length: b.length },
  ];
}

/**
 * The hunks from one text to the other, each of whole lines.
 * @param {string} a
 * @param {string} b
 */
export function changedLines(a, b) {
  /** @type {Change[]} */
  const hunks = [];
  const deadline = performance.now() + MILLISECONDS;
  for (let [atA, atB] = [0, 0]; atA < a.length || atB < b.length;) {
    const same = common(a.slice(atA), b.slice(atB));
    [atA, atB] = [atA + same, atB + same];
    for (const { length, added, removed } of untilInStep(a.slice(atA), b.slice(atB), deadline)) {
      const [toA, toB] = [atA + (added ? 0 : length), atB + (removed ? 0 : length)];
      if (added || removed) {
        const last = hunks.at(-1)?.toA === atA && hunks.at(-1)?.toB === atB ? hunks.pop() : null;
        hunks.push(new Change(last?.fromA ?? atA, toA, last?.fromB ?? atB, toB));
      }
      [atA, atB] = [toA, toB];
    }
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

/** @param {string} text */
export const documentOf = (text) => Text.of(text.split("\n"));

/**
 * The edits that lead from one text to the other, and leave alone what the two share.
 * @param {string} before
 * @param {string} after
 * @param {typeof changes} find
 */
export function editsBetween(before, after, find) {
  const edits = find(before, after).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: documentOf(after.slice(fromB, toB)),
  }));
  return ChangeSet.of(edits, before.length);
}
