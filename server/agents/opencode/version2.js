// Connects OpenCode 2's plugin API to the relay.
// The plugin runs in a server, once for each folder. That is a launch's own, or a shared service.

import { setTimeout } from "node:timers/promises";
import { Relay } from "./relay.js";

/**
 * @import {Args, Host, Prompt, Wiring} from "./types.js"
 *
 * @typedef {{tool: string, sessionID: string, id: string, messageID: string, input: Args}} ToolEvent
 * @typedef {{content: string | object[], metadata?: {status?: string}}} Result
 * @typedef {{sessionID: string, action: string, source?: {id: string}}} Permission
 * @typedef {{type: string, title?: string, description?: string, options?: object[]}} Field
 * @typedef {{type: string, data: any}} BusEvent
 * @typedef {(name: string, handler: (event: any) => unknown) => Promise<unknown>} AddHook
 *
 * @typedef {object} Context
 * @property {{directory: string}} location
 * @property {{subscribe(options: {signal: AbortSignal}): AsyncIterable<BusEvent>}} event
 * @property {{hook: AddHook, reply(reply: object): Promise<unknown>}} permission
 * @property {{hook: AddHook}} tool
 * @property {{hook: AddHook} & Record<"get" | "synthetic",
 *   (input: object) => Promise<{parentID?: string, agent?: string}>>} session
 */

// A launch's own server is the child of the program on the terminal, and is on no terminal itself.
const IS_PRIVATE = process.argv.includes("--stdio");

/** @type {typeof globalThis & {codePreviewClaimed?: WeakSet<object>}} */
const shared = globalThis;
// This is global, since each copy of the plugin may have its own instance of this module.
const claimed = (shared.codePreviewClaimed ??= new WeakSet());

/**
 * Whether this copy of the plugin is the first to get a hook's event, and so acts on it. There may
 * be one for the user, the project and the launch. After `opencode reload` a folder's old copies
 * also live on beside its new ones, and each gets only some of the events.
 * @param {object} event
 */
function claims(event) {
  if (claimed.has(event)) return false;
  claimed.add(event);
  return true;
}

/**
 * A form holds the model's questions, or an MCP server's. A plugin has no way to fill it in.
 * @param {{id: string, sessionID: string, title: string, fields: Field[]}} form
 * @returns {Prompt}
 */
function promptOf({ id, sessionID, title, fields }) {
  const questions = fields.map((field) => ({
    question: field.description ?? field.title ?? title,
    header: field.title,
    options: field.options,
    multiple: field.type === "multiselect",
  }));
  return { id, sessionID, questions };
}

/** What has arrived of one reply of the model. */
class Reply {
  /** @type {Set<string>} The ids of its tool calls. */
  calls = new Set();
  /** @type {Map<number, string>} */
  #texts = new Map();

  /**
   * @param {number} ordinal
   * @param {string} delta
   */
  add(ordinal, delta) {
    this.#texts.set(ordinal, (this.#texts.get(ordinal) ?? "") + delta);
  }

  get text() {
    return [...this.#texts.values()].join("\n\n");
  }
}

/** Follows the sessions of one folder. */
class Sessions {
  /**
   * Those that have come to a hook of this copy. Events come from other folders too.
   * @type {Map<string, {agent?: string, isWorking: boolean, reply: Reply}>}
   */
  #known = new Map();
  #context;
  #wiring;

  /**
   * @param {Context} context
   * @param {Wiring} wiring
   */
  constructor(context, wiring) {
    this.#context = context;
    this.#wiring = wiring;
    /** @type {Host} */
    const host = {
      about: { directory: context.location.directory, major: 2, isShared: !IS_PRIVATE },
      pid: IS_PRIVATE ? process.ppid : undefined,
      permit: ({ id, sessionID }, decision, message) =>
        context.permission.reply({
          sessionID,
          requestID: id,
          decision,
          ...(message && { message }),
        }),
    };
    this.relay = new Relay(host, wiring);
  }

  /** @param {{sessionID: string, prompt: {text: string}}} event */
  async prompted({ sessionID, prompt }) {
    const session = await this.#meet(sessionID);
    session.isWorking = true;
    const message = { prompt: prompt.text, isSynthetic: false };
    const text = await this.relay.prompted({ sessionID, agent: session.agent }, message);
    if (text) await this.#context.session.synthetic({ sessionID, text, resume: false });
  }

  /** @param {ToolEvent} event */
  async before(event) {
    const { tool, sessionID, id: callID, input } = event;
    const session = await this.#meet(sessionID);
    session.isWorking = true;
    // Events lag behind hooks, and the text before an edit comes ahead of the event of its call.
    const isLate = () => this.#wiring.editTools.includes(tool) && !session.reply.calls.has(callID);
    // The relay calls this once the call has its place, so that no later call passes it meanwhile.
    const modelText = async () => {
      // oxlint-disable-next-line no-await-in-loop
      for (let tries = 100; tries && isLate(); tries -= 1) await setTimeout(10);
      return session.reply.text;
    };
    const answer = await this.relay.before({ tool, sessionID, callID }, input, modelText);
    if (answer.args) event.input = { ...input, ...answer.args };
    event.tool = answer.tool ?? tool;
  }

  /** @param {ToolEvent & {result?: Result}} event */
  async after({ tool, sessionID, id: callID, result }) {
    if (!result) return this.relay.failed(sessionID, callID);
    const leavesRunning = result.metadata?.status === "running";
    const text = await this.relay.after({ tool, sessionID, callID }, leavesRunning);
    if (!text) return;
    const { content } = result;
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    result.content = [...blocks, { type: "text", text }];
  }

  /**
   * An accept answers the question that OpenCode is about to ask. A denial stays one.
   * @param {Permission & {effect: string}} event
   */
  evaluate(event) {
    const isAccepted = this.relay.find(event.sessionID, event.source?.id)?.reviewed === "accepted";
    if (isAccepted && event.action === "edit" && event.effect === "ask") event.effect = "allow";
  }

  /** @param {BusEvent} event */
  async hear({ type, data }) {
    const { sessionID } = data.form ?? data;
    const session = this.#known.get(sessionID);
    if (!session) return;
    if (type === "session.step.started") {
      session.reply = new Reply();
    } else if (type === "session.text.delta") {
      session.reply.add(data.ordinal, data.delta);
    } else if (type === "session.tool.called") {
      session.reply.calls.add(data.id);
    } else if (type === "session.tool.failed") {
      await this.relay.failed(sessionID, data.id);
    } else if (type === "permission.asked") {
      const { id, action: permission, resources: patterns, save: always, source } = data;
      const tool = { callID: source?.id };
      await this.relay.asked({ id, sessionID, permission, patterns, always, tool });
    } else if (type === "form.created") {
      await this.relay.asked(promptOf(data.form));
    } else if (["permission.replied", "form.replied", "form.cancelled"].includes(type)) {
      this.relay.prompts.close(data.requestID ?? data.id);
    } else if (type === "session.execution.started" && !session.isWorking) {
      // A background task's notice has woken it.
      session.isWorking = true;
      await this.relay.prompted({ sessionID, agent: session.agent }, { isSynthetic: true });
    } else if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) {
      this.#stop(sessionID);
    }
  }

  /**
   * OpenCode waits for this. After the session's last event, `opencode run` would not.
   * @param {{sessionID: string}} event
   */
  async idle({ sessionID }) {
    this.#stop(sessionID);
    await this.relay.finish();
  }

  /** Ends all turns, as the plugin is unloaded. */
  async finish() {
    for (const sessionID of this.#known.keys()) this.#stop(sessionID);
    await this.relay.finish();
  }

  /** @param {string} sessionID */
  #stop(sessionID) {
    const session = this.#known.get(sessionID);
    if (!session?.isWorking) return;
    session.isWorking = false;
    this.relay.stopped(sessionID);
  }

  /** @param {string} sessionID */
  async #meet(sessionID) {
    const known = this.#known.get(sessionID);
    if (known) return known;
    const { parentID, agent } = await this.#context.session.get({ sessionID });
    if (parentID) this.relay.addSubagent(sessionID, parentID);
    const session = this.#known.get(sessionID) ?? { agent, isWorking: false, reply: new Reply() };
    this.#known.set(sessionID, session);
    return session;
  }
}

/**
 * @param {Context} context
 * @param {Sessions} sessions
 * @param {AbortSignal} signal
 */
async function listen(context, sessions, signal) {
  for await (const event of context.event.subscribe({ signal })) {
    // One may wait for the person. It fails if they have just answered in the terminal.
    sessions.hear(event).catch((error) => console.error("code-preview:", error));
  }
}

/**
 * Gives the function that OpenCode calls when it unloads the plugin.
 * @param {Context} context
 * @param {Wiring} wiring
 */
export async function start(context, wiring) {
  const sessions = new Sessions(context, wiring);
  const life = new AbortController();
  await context.session.hook("prompt", (event) => claims(event) && sessions.prompted(event));
  await context.tool.hook("execute.before", (event) => claims(event) && sessions.before(event));
  await context.tool.hook("execute.after", (event) => claims(event) && sessions.after(event));
  await context.session.hook("experimental.idle", (event) => sessions.idle(event));
  await context.permission.hook("evaluate", (event) => sessions.evaluate(event));
  const listening = listen(context, sessions, life.signal);
  return async () => {
    life.abort();
    await Promise.allSettled([listening, sessions.finish()]);
  };
}
