// Carries OpenCode's events to the hook command and acts on the answers, for either version.
// The daemon decides everything.

import { resolve } from "node:path";
import { INTERRUPTED, runHook } from "../javascript/hook.js";
import { Reports } from "../javascript/reports.js";
import { Prompts } from "./prompts.js";

/** @import {Answer, Args, Call, Host, Input, Payload, Prompt, Wiring} from "./types.js" */

/**
 * @param {Call} call
 * @returns {Promise<unknown>}
 */
async function ended({ life: { signal } }) {
  return signal.aborted || new Promise((done) => signal.addEventListener("abort", done));
}

export class Relay {
  /** @type {Set<Call>} */
  #calls = new Set();
  #reports = new Reports();
  /** @type {Map<string | undefined, {parentID: string, subagentKind?: string}>} By session. */
  #subagents = new Map();
  #host;
  #wiring;

  /**
   * @param {Host} host
   * @param {Wiring} wiring
   */
  constructor(host, wiring) {
    this.#host = host;
    this.#wiring = wiring;
    this.prompts = new Prompts(host);
    this.#report("plugin.loaded", this.#payload({ input: {} }));
  }

  /**
   * Takes note of a subagent's session. It counts as the main agent's, however deep it is.
   * @param {string} sessionID
   * @param {string} parent
   */
  addSubagent(sessionID, parent) {
    this.#subagents.set(sessionID, { parentID: this.#subagents.get(parent)?.parentID ?? parent });
  }

  /**
   * Tells of a message, and gives the note that goes with it.
   * @param {{sessionID: string, agent?: string}} input
   * @param {{prompt?: string, isSynthetic: boolean}} message
   */
  async prompted({ sessionID, agent }, { prompt, isSynthetic }) {
    const subagent = this.#subagents.get(sessionID);
    if (subagent) subagent.subagentKind = agent;
    // Left out when false, so that the key alone shows that no person sent the message.
    const syntheticPrompt = isSynthetic || undefined;
    const payload = { ...this.#payload({ input: { sessionID } }), prompt, syntheticPrompt };
    return (await this.#report("chat.message", payload)).note;
  }

  /** Waits until all reports are sent. OpenCode would exit without them. */
  async finish() {
    await this.#reports.sent;
  }

  /**
   * Waits for the decision on a call. Throws the reason if the tool must not run.
   * @param {Input} input
   * @param {Args} args
   * @param {() => Promise<string> | string | undefined} modelText
   * @returns {Promise<Answer>}
   */
  async before(input, args, modelText) {
    if (this.#wiring.ignoredTools.includes(input.tool)) return {};
    /** @type {Call} */
    const call = { input, args, life: new AbortController() };
    // OpenCode runs a reply's calls at once, yet each diff must start from the result of the last.
    const ahead = [...this.#calls].filter((other) => this.#shareFile(call, other));
    this.#calls.add(call);
    await Promise.all([this.#reports.sent, ...ahead.map(ended)]);
    call.modelText = await modelText();
    const { signal } = call.life;
    const answer = await this.#hook("tool.execute.before", this.#payload(call), signal);
    // After an interrupt OpenCode would still run the tool, if we returned.
    const reason = signal.aborted ? INTERRUPTED : answer.deny;
    if (reason !== undefined) {
      this.#end(call);
      throw new Error(reason);
    }
    call.reviewed = answer.reviewed;
    return answer;
  }

  /**
   * Tells that a tool has returned, and gives the note that goes with its result.
   * @param {Input} input
   * @param {boolean} [leavesRunning] Its command goes on in the background.
   */
  async after(input, leavesRunning) {
    if (this.#wiring.ignoredTools.includes(input.tool)) return undefined;
    const payload = { ...this.#payload({ input }), leavesRunning };
    const { note } = await this.#hook("tool.execute.after", payload);
    this.#end(this.find(input.sessionID, input.callID));
    return note;
  }

  /**
   * @param {string} sessionID
   * @param {string | undefined} callID
   */
  async failed(sessionID, callID) {
    const call = this.find(sessionID, callID);
    this.#end(call);
    // The daemon must remember a correction until the model has proposed it.
    if (call && !call.refused)
      await this.#hook("tool.failed", this.#payload({ input: call.input }));
  }

  /** @param {string | undefined} sessionID */
  interrupted(sessionID) {
    for (const call of this.#calls) if (call.input.sessionID === sessionID) this.#end(call);
  }

  /** @param {string} sessionID */
  stopped(sessionID) {
    this.interrupted(sessionID);
    this.#report("session.idle", this.#payload({ input: { sessionID } }));
  }

  /**
   * Puts one of OpenCode's prompts before the person elsewhere too.
   * @param {Prompt} prompt
   */
  async asked(prompt) {
    const call = this.find(prompt.sessionID, prompt.tool?.callID);
    // The same call can also ask to leave the project, which no review has shown.
    if (prompt.permission === "edit") {
      if (!call) return;
      await this.prompts.answerEdit(prompt, call, (signal) =>
        this.#hook("permission.asked", this.#payload(call), signal),
      );
      return;
    }
    const input = { sessionID: prompt.sessionID };
    const payload = { ...this.#payload({ input, args: call?.args }), request: prompt };
    await this.prompts.answerRequest(
      prompt,
      (signal) => this.#hook("request.asked", payload, signal),
      () => this.#report("request.ended", payload),
    );
  }

  /**
   * @param {string} sessionID
   * @param {string | undefined} callID
   */
  find(sessionID, callID) {
    return [...this.#calls].find(
      ({ input }) => input.sessionID === sessionID && input.callID === callID,
    );
  }

  /**
   * Tells of an event that waits for no decision, after those before it.
   * @param {string} event
   * @param {Payload} payload
   */
  #report(event, payload) {
    return this.#reports.add(() => this.#hook(event, payload));
  }

  /**
   * @param {string} event
   * @param {Payload} payload
   * @param {AbortSignal} [signal]
   * @returns {Promise<Answer>}
   */
  #hook(event, payload, signal) {
    return runHook(this.#wiring, event, payload, {
      conversation: payload.parentID ?? payload.sessionID,
      isEdit: this.#wiring.editTools.includes(payload.tool ?? ""),
      isPrompt: event === "chat.message" && !payload.parentID && !payload.syntheticPrompt,
      pid: this.#host.pid,
      signal,
    });
  }

  /** @param {Call[]} calls */
  #shareFile(...calls) {
    if (calls.some(({ input }) => !this.#wiring.editTools.includes(input.tool))) return false;
    const { directory, major } = this.#host.about;
    const names = calls.map(({ args }) => args?.[major === 1 ? "filePath" : "path"]);
    // A patch can touch any file.
    if (!names.every((name) => typeof name === "string")) return true;
    return new Set(names.map((name) => resolve(directory, name))).size === 1;
  }

  /** @param {{input: Partial<Input>, args?: Args, modelText?: string}} call */
  #payload({ input: { tool, sessionID, callID }, args, modelText }) {
    const subagent = this.#subagents.get(sessionID);
    return { ...this.#host.about, ...subagent, tool, sessionID, callID, args, modelText };
  }

  /** @param {Call | undefined} call */
  #end(call) {
    if (call && this.#calls.delete(call)) call.life.abort();
  }
}
