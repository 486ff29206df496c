// Carries one conversation's events to the hook command, and acts on the answers.
// The daemon decides everything.

import { resolve } from "node:path";
import { INTERRUPTED, runHook } from "../javascript/hook.js";
import { Reports } from "../javascript/reports.js";

/**
 * @import {Context, Message, ToolCall, ToolEvent, ToolResult, Wiring} from "./types.js"
 * @typedef {{pid: number, parent: string, project: string}} Parent
 */

const PARENT = "CODE_PREVIEW_PI_PARENT";
const TOO_EARLY = "An earlier edit of this file has yet to be written. Send this one again.";

/**
 * The pi that runs this one as a subagent, if any. One with a screen is a person's own.
 * @param {Context} context
 * @returns {Parent | undefined}
 */
function findParent({ mode }) {
  if (mode === "tui" || !process.env[PARENT]) return undefined;
  const parent = JSON.parse(process.env[PARENT]);
  try {
    return process.kill(parent.pid, 0) && parent;
  } catch {
    // The variable has outlived that pi, as in a tmux server that it started.
    return undefined;
  }
}

/** @param {Message} message */
function textOf({ content }) {
  if (typeof content === "string") return content;
  return content.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join("\n\n");
}

export class Relay {
  /** @type {Map<string, string | undefined>} The calls that run, each with its reviewed file. */
  #calls = new Map();
  #reports = new Reports();
  #modelText = "";
  #isSynthetic = false;
  /** How many prompts the person has typed in mid-turn that the model has yet to get. */
  #queued = 0;
  #hasDialog = false;
  #origin;
  #wiring;

  /**
   * @param {Context} context
   * @param {Wiring} wiring
   */
  constructor(context, wiring) {
    const { cwd, sessionManager } = context;
    const sessionId = sessionManager.getSessionId();
    this.#wiring = wiring;
    this.#origin = { sessionId, cwd, ...findParent(context) };
    if (this.#origin.parent) return;
    process.env[PARENT] = JSON.stringify({ pid: process.pid, parent: sessionId, project: cwd });
  }

  /** @param {{source: string, streamingBehavior?: string}} input */
  typed({ source, streamingBehavior }) {
    if (!streamingBehavior) this.#isSynthetic = source === "extension";
    else if (source !== "extension") this.#queued += 1;
  }

  /** @param {{prompt?: string}} event */
  async prompted({ prompt }) {
    // Left out when false, so that the key alone shows that no person sent the message.
    const isSynthetic = this.#isSynthetic || prompt === undefined || undefined;
    const { note } = await this.report("prompt", { prompt, isSynthetic, takesNote: true });
    return note && { message: { customType: "code-preview", content: note, display: false } };
  }

  /** @param {Message} message */
  async heard(message) {
    if (message.role === "assistant") this.#modelText = textOf(message);
    if (message.role !== "user" || !this.#queued) return;
    this.#queued -= 1;
    await this.report("prompt", { prompt: textOf(message) });
  }

  /**
   * @param {ToolCall} call
   * @param {AbortSignal} [signal] Aborted when the person interrupts.
   */
  async before({ toolName, toolCallId, input }, signal) {
    if (this.#wiring.ignoredTools.includes(toolName)) return undefined;
    const isEdit = this.#wiring.editTools.includes(toolName);
    const file = isEdit ? resolve(this.#origin.cwd, `${input.path}`) : undefined;
    // Another extension's edit tool may run beside others. pi starts none of them until
    // all are decided, so waiting for the earlier edit would never end.
    if (file && [...this.#calls.values()].includes(file)) return { block: true, reason: TOO_EARLY };
    const fields = { toolName, toolCallId, input, modelText: isEdit ? this.#modelText : undefined };
    await this.#reports.sent;
    const answer = await this.#hook("tool_call", fields, { isEdit, signal });
    const reason = isEdit && signal?.aborted ? INTERRUPTED : answer.deny;
    if (reason !== undefined) return { block: true, reason };
    Object.assign(input, answer.input);
    this.#calls.set(toolCallId, answer.input && file);
    return undefined;
  }

  /** @param {ToolResult} result */
  async after({ toolName, toolCallId, parentToolCallId, content = [], structuredContent }) {
    if (!this.#calls.delete(toolCallId)) return undefined;
    // The result of a script's call goes to the script, and not to the model.
    const takesNote = !parentToolCallId;
    const { note } = await this.report("tool_result", { toolName, toolCallId, takesNote });
    return note && { content: [...content, { type: "text", text: note }], structuredContent };
  }

  /**
   * A call that another extension has blocked has no result, and ends here.
   * @param {ToolEvent} event
   */
  async ended({ toolName, toolCallId }) {
    if (this.#calls.delete(toolCallId)) await this.report("tool_result", { toolName, toolCallId });
  }

  /** @param {string} [title] */
  async openDialog(title) {
    this.#hasDialog = true;
    await this.report("ui_prompt_start", { title });
  }

  async closeDialog() {
    if (!this.#hasDialog) return;
    this.#hasDialog = false;
    await this.report("ui_prompt_end");
  }

  /** @param {boolean} aborted */
  async settled(aborted) {
    this.#queued = 0;
    await this.report("agent_settled", { aborted });
  }

  /** @param {string} reason */
  async close(reason) {
    if (!this.#origin.parent) delete process.env[PARENT];
    if (reason !== "reload") await this.report("session_shutdown");
  }

  /**
   * Tells of an event that waits for no decision.
   * @param {string} event
   * @param {Record<string, unknown>} fields
   */
  report(event, fields = {}) {
    const isPrompt = event === "prompt" && !fields.isSynthetic && !this.#origin.parent;
    return this.#reports.add(() => this.#hook(event, fields, { isPrompt }));
  }

  /**
   * @param {string} event
   * @param {object} fields
   * @param {import("../javascript/hook.js").Meaning} meaning
   */
  #hook(event, fields, meaning) {
    const { parent, sessionId, pid } = this.#origin;
    const whose = { conversation: parent ?? sessionId, pid };
    return runHook(this.#wiring, event, { ...this.#origin, ...fields }, { ...whose, ...meaning });
  }
}
