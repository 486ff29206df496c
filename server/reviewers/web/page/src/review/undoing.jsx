// Undoing a review's files, rewinding turns, and taking either back. Each shows its plan first.
/** @import { Listing, Undone } from "../common/types.js" */
import { call } from "../common/daemon.js";
import { say } from "../common/messages.jsx";
import { href } from "../common/route.js";
import { plain } from "../common/words.js";
import { REASON, askForText, forgetTyped } from "../diff/writing.jsx";
import { handOver } from "./handover.js";

const NAMED_FILES = 3;

/**
 * Say what was done, and the first few things that were left out.
 * @param {string} summary
 * @param {string[]} leftOut
 */
export function report(summary, leftOut, isWhole = leftOut.length === 0) {
  const lines = leftOut.slice(0, NAMED_FILES);
  if (leftOut.length > NAMED_FILES) lines.push(`And ${leftOut.length - NAMED_FILES} more`);
  say(`${[summary, ...lines].join(". ")}.`, !isWhole);
}

/** @param {Undone} undone */
function reportUndo({ files, summary, is_whole: isWhole }) {
  const leftOut = files.filter((file) => file.problem || file.remark);
  report(
    summary,
    leftOut.map((file) => `${file.name}: ${file.words}`),
    isWhole,
  );
}

/** @param {{plan: Undone}} props */
function Plan({ plan }) {
  return (
    <>
      <ul class="plan">
        {plan.files.map(({ name, words }) => (
          <li key={name}>
            <span class="path">{plain(name)}</span> {plain(words)}
          </li>
        ))}
      </ul>
      {plan.uncertain_question && (
        <label>
          <input type="checkbox" name="uncertain" /> {plain(plan.uncertain_question)}
        </label>
      )}
    </>
  );
}

/** @param {Listing} listing */
export async function undoAll({ scope, version, workspace, turn }) {
  await handOver();
  /** @type {Undone} */
  const plan = await call("review/undo", { scope, version, dry_run: true, uncertain: true });
  if (!plan.question) return reportUndo(plan);
  const words = turn?.undoes
    ? { title: "Take this undo back?", yes: "Take back" }
    : { title: plan.question, yes: scope.kind === "from" ? "Rewind" : "Undo" };
  const question = { ...words, body: <Plan plan={plan} />, danger: true };
  const key = href("review", workspace);
  const answer = await askForText(key, { path: workspace }, REASON, question);
  if (!answer) return;
  const fields = { uncertain: "uncertain" in answer, reason: answer.text.trim() || null };
  /** @type {Undone} */
  const undone = await call("review/undo", { scope, version, ...fields });
  reportUndo(undone);
  // If nothing was undone, the reason went nowhere, and is there for the next try.
  if (undone.turn) forgetTyped(key, REASON.name);
}

/**
 * Undo a turn and all later ones as one step.
 * @param {string} turn
 */
export async function rewind(turn) {
  await undoAll(await call("review/files", { scope: { kind: "from", turn } }));
}
