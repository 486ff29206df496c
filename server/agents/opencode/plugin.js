// code-preview's plugin for OpenCode 1.x.
// It carries events to the hook command and acts on the answers. The daemon decides everything.

import { resolve } from "node:path";
import { runHook } from "../javascript/hook.js";
import { Prompts } from "./prompts.js";
import { Replies } from "./replies.js";

/**
 * @import {Answer, Args, BusEvent, Call, Context, Input} from "./types.js"
 * @import {Message, Payload, Prompt, Wiring} from "./types.js"
 */

const INTERRUPTED = "The user interrupted this edit. Nothing was written.";
const PROMPT_ENDS = ["permission.replied", "question.replied", "question.rejected"];
// `opencode run` answers every prompt by itself.
const IS_SCRIPTED = process.argv.includes("run");

/**
 * @param {Call} call
 * @returns {Promise<unknown>}
 */
async function ended({ life: { signal } }) {
  return signal.aborted || new Promise((done) => signal.addEventListener("abort", done));
}

class Relay {
  /** @type {Set<Call>} */
  #calls = new Set();
  #prompts;
  /** @type {Promise<unknown>} The latest `#report`, or that of the start. Others wait for it. */
  #lastReport;
  /** @type {Map<string | undefined, string>} For a subagent's session, that of its agent. */
  #parents = new Map();
  #replies = new Replies();
  /** @type {Map<string | undefined, string | undefined>} The kind of each subagent's session. */
  #kinds = new Map();
  #context;
  #wiring;

  /**
   * @param {Context} context
   * @param {Wiring} wiring
   */
  constructor(context, wiring) {
    this.#wiring = wiring;
    this.#prompts = new Prompts(context.client._client);
    this.#context = context;
    this.#lastReport = this.#hook("plugin.loaded", this.#payload({ input: {} }));
  }

  /**
   * @param {{sessionID: string, agent?: string}} input
   * @param {Message} message
   */
  async prompted(input, { message, parts }) {
    if (this.#parents.has(input.sessionID)) this.#kinds.set(input.sessionID, input.agent);
    await this.#lastReport;
    const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text;
    // Left out when false, so that the key alone shows that no person sent the message.
    const syntheticPrompt = parts.every((part) => part.synthetic) || undefined;
    const payload = { ...this.#payload({ input }), prompt, syntheticPrompt };
    const { note } = await this.#hook("chat.message", payload);
    if (!note) return;
    // Parts are sorted by id.
    const id = `${parts.at(-1)?.id ?? "prt_"}z`;
    const place = { sessionID: input.sessionID, messageID: message.id };
    parts.push({ ...place, id, type: "text", text: note, synthetic: true });
  }

  /** OpenCode does not wait for what its events start. */
  async finish() {
    await this.#lastReport;
  }

  /**
   * @param {Input} input
   * @param {Args} args
   */
  async before(input, args) {
    if (!this.#watches(input)) return;
    /** @type {Call} */
    const call = { input, args, life: new AbortController() };
    // OpenCode runs a reply's calls at once, yet each diff must start from the result of the last.
    const ahead = [...this.#calls].filter((other) => this.#shareFile(call, other));
    this.#calls.add(call);
    await Promise.all([this.#lastReport, ...ahead.map(ended)]);
    const { signal } = call.life;
    const answer = signal.aborted
      ? {}
      : await this.#hook("tool.execute.before", this.#payload(call), signal);
    // After an interrupt OpenCode would still run the tool, if we returned.
    const reason = signal.aborted ? INTERRUPTED : answer.deny;
    if (reason !== undefined) {
      this.#end(call);
      throw new Error(reason);
    }
    // A new object would be ignored.
    Object.assign(args, answer.args);
    call.reviewed = answer.reviewed;
  }

  /**
   * @param {Input} input
   * @param {{output: string}} result
   */
  async after(input, result) {
    if (!this.#watches(input)) return;
    const { note } = await this.#hook("tool.execute.after", this.#payload({ input }));
    if (note) result.output += `\n\n${note}`;
    this.#end(this.#find(input.sessionID, input.callID));
  }

  /** @param {BusEvent} event */
  async hear(event) {
    this.#replies.hear(event);
    const { type, properties } = event;
    if (type === "permission.asked" || type === "question.asked") {
      await this.#answerPrompt(properties);
    } else if (PROMPT_ENDS.includes(type) && "requestID" in properties) {
      this.#prompts.close(properties.requestID);
    } else if (type === "message.part.updated" && properties.part.state?.status === "error") {
      await this.#fail(this.#find(properties.part.sessionID, properties.part.callID));
    } else if (type === "session.error" && properties.error?.name === "MessageAbortedError") {
      this.#endSession(properties.sessionID);
    } else if (type === "session.created" && properties.info.parentID) {
      const { id, parentID } = properties.info;
      this.#parents.set(id, this.#parents.get(parentID) ?? parentID);
    } else if (type === "session.idle") {
      this.#endSession(properties.sessionID);
      this.#report(type, this.#payload({ input: properties }));
    }
  }

  /** @param {Prompt} prompt */
  async #answerPrompt(prompt) {
    const call = this.#find(prompt.sessionID, prompt.tool?.callID);
    // The same call can also ask to leave the project, which no review has shown.
    if (prompt.permission === "edit") {
      if (!call) return;
      await this.#prompts.answerEdit(prompt, call, (signal) =>
        this.#hook("permission.asked", this.#payload(call), signal),
      );
    } else if (!IS_SCRIPTED) {
      const input = { sessionID: prompt.sessionID };
      const payload = { ...this.#payload({ input, args: call?.args }), request: prompt };
      await this.#prompts.answerRequest(
        prompt,
        (signal) => this.#hook("request.asked", payload, signal),
        () => this.#report("request.ended", payload),
      );
    }
  }

  /**
   * Tells of an event that OpenCode does not wait for, after those before it.
   * @param {string} event
   * @param {Payload} payload
   */
  #report(event, payload) {
    this.#lastReport = this.#lastReport.then(() => this.#hook(event, payload));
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
      signal,
    });
  }

  /**
   * No tool.execute.after follows a tool that failed.
   * @param {Call | undefined} call
   */
  async #fail(call) {
    this.#end(call);
    // The daemon must remember a correction until the model has proposed it.
    if (call && !call.refused)
      await this.#hook("tool.failed", this.#payload({ input: call.input }));
  }

  /** @param {Input} input */
  #watches({ tool }) {
    return !this.#wiring.ignoredTools.includes(tool);
  }

  /** @param {Call[]} calls */
  #shareFile(...calls) {
    if (calls.some(({ input }) => !this.#wiring.editTools.includes(input.tool))) return false;
    const names = calls.map(({ args }) => args?.filePath);
    // A patch can touch any file.
    if (!names.every((name) => typeof name === "string")) return true;
    return new Set(names.map((name) => resolve(this.#context.directory, name))).size === 1;
  }

  /** @param {{input: Partial<Input>, args?: Args}} call */
  #payload({ input: { tool, sessionID, callID }, args }) {
    const parentID = this.#parents.get(sessionID);
    const { directory } = this.#context;
    const modelText = args && this.#replies.textBefore({ sessionID, callID });
    const about = { subagentKind: this.#kinds.get(sessionID), modelText, allTools: true };
    return { directory, tool, sessionID, parentID, callID, args, ...about };
  }

  /**
   * @param {string} sessionID
   * @param {string | undefined} callID
   */
  #find(sessionID, callID) {
    return [...this.#calls].find(
      ({ input }) => input.sessionID === sessionID && input.callID === callID,
    );
  }

  /** @param {Call | undefined} call */
  #end(call) {
    if (call && this.#calls.delete(call)) call.life.abort();
  }

  /** @param {string | undefined} sessionID */
  #endSession(sessionID) {
    for (const call of this.#calls) if (call.input.sessionID === sessionID) this.#end(call);
  }
}

/**
 * @param {Context} context
 * @param {Wiring} wiring
 */
export async function start(context, wiring) {
  const relay = new Relay(context, wiring);
  return {
    /** @type {Relay["prompted"]} */
    "chat.message": (input, output) => relay.prompted(input, output),
    dispose: () => relay.finish(),
    /** @type {(input: Input, output: {args: Args}) => Promise<void>} */
    "tool.execute.before": (input, output) => relay.before(input, output.args),
    /** @type {Relay["after"]} */
    "tool.execute.after": (input, output) => relay.after(input, output),
    /** @type {(input: {event: BusEvent}) => Promise<void>} */
    event: ({ event }) => relay.hear(event),
  };
}
