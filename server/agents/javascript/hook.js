// Runs code-preview's hook command for a plugin. It knows no agent.
// The hook fails shut by itself when the daemon does not answer. This module does the same when the
// hook does not: it refuses an edit, and never anything else.

import { spawn } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";

/**
 * @typedef {object} Wiring
 * @property {string} agent
 * @property {string} script The copy of hook.py.
 * @property {Record<string, string[]>} commands For each event, the program and its arguments.
 *
 * @typedef {object} Meaning What must be known of an event when nobody can read its payload.
 * @property {string} [conversation] The id of the main agent's.
 * @property {boolean} [isEdit]
 * @property {boolean} [isPrompt] A person sent it, so it opens a shut gate.
 * @property {number} [pid] The agent's process, if the plugin runs in another.
 * @property {AbortSignal} [signal] Ending the hook withdraws what it waits for.
 *
 * @typedef {{deny?: string}} Refusal `deny` is the reason, for the model.
 */

export const INTERRUPTED = "The user interrupted this edit. Nothing was written.";

/**
 * @param {Meaning} meaning
 * @param {string} cause
 * @returns {Refusal}
 */
function refusal({ isEdit }, cause) {
  const deny = `code-preview's hook ${cause}, so this edit cannot be reviewed. Nothing was written. Ask the user to run \`code-preview start\`.`;
  return isEdit ? { deny } : {};
}

/**
 * The program has moved or been removed. As in hook.py, which names a shut gate's file, only a turn
 * whose gate was shut is refused, and only until the next prompt.
 * @param {Wiring} wiring
 * @param {Meaning} meaning
 */
function withoutHook({ agent, script }, meaning) {
  const name = Buffer.from(`${agent} "${meaning.conversation}"`).subarray(0, 120).toString("hex");
  const gate = resolve(script, "../shut-gates", name);
  if (meaning.isPrompt) rmSync(gate, { force: true });
  return existsSync(gate) ? refusal(meaning, "is missing") : {};
}

/**
 * Gives the daemon's answer to an event, or a refusal. An empty object is no opinion.
 * @param {Wiring} wiring
 * @param {string} event
 * @param {object} payload
 * @param {Meaning} meaning
 * @returns {Promise<Refusal & Record<string, any>>}
 */
export async function runHook(wiring, event, payload, meaning) {
  if (meaning.signal?.aborted) return {};
  const [program, ...words] = wiring.commands[event];
  if (!existsSync(program) || !existsSync(wiring.script)) return withoutHook(wiring, meaning);
  // An empty value hides one that was inherited from an agent further up.
  const pid = `${meaning.pid ?? ""}`;
  const child = spawn(program, words, {
    env: { ...process.env, CODE_PREVIEW_ALL_TOOLS: "1", CODE_PREVIEW_AGENT_PID: pid },
    signal: meaning.signal,
    stdio: ["pipe", "pipe", "ignore"],
    windowsHide: true,
  });
  let printed = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
  const failure = await new Promise((done) => {
    child.on("error", done).on("close", (code, killer) => done(killer ?? code));
    child.stdin.on("error", done).end(JSON.stringify(payload));
  });
  return failure ? refusal(meaning, `failed (${failure})`) : JSON.parse(printed || "{}");
}
