// code-preview's plugin for OpenCode 1.x. Each daemon writes this copy anew.
// It carries events to the hook command and acts on the answers. The daemon decides everything.

import { spawn } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";

/**
 * @typedef {Record<string, unknown>} Args
 * @typedef {{tool: string, sessionID: string, callID: string}} Input
 *
 * @typedef {object} Answer
 * @property {string} [deny] The reason, for the model.
 * @property {Args} [args] What to change in the tool's arguments.
 * @property {"accepted" | "partly"} [reviewed] With "partly", OpenCode's own prompt stays.
 * @property {string} [note] For the model.
 *
 * @typedef {object} Call A tool call that has yet to end.
 * @property {Input} input
 * @property {Args} args
 * @property {AbortController} life Aborted when the call ends, however it does.
 * @property {Answer["reviewed"]} [reviewed]
 * @property {boolean} [refused] We answered its prompt with a rejection.
 *
 * @typedef {{id: string, sessionID: string, permission: string, tool?: {callID: string}}} Request
 * @typedef {{id: string, type: string, sessionID: string, text?: string, callID?: string,
 *   state?: {status: string}}} Part
 * @typedef {{type: "permission.asked", properties: Request}
 *   | {type: "permission.replied", properties: {requestID: string}}
 *   | {type: "message.part.updated", properties: {part: Part}}
 *   | {type: "message.part.delta", properties: {sessionID: string, partID: string, delta: string}}
 *   | {type: "session.error", properties: {sessionID?: string, error?: {name: string}}}
 *   | {type: "session.created", properties: {info: {id: string, parentID?: string}}}
 *   | {type: "session.idle", properties: {sessionID: string}}} BusEvent
 *
 * @typedef {{id: string, type: string, text?: string, synthetic?: boolean}} PromptPart
 * @typedef {{message: {id: string}, parts: PromptPart[]}} Prompt
 *
 * @typedef {Partial<Input> & Record<string, unknown>} Payload
 *
 * @typedef {{post(options: {url: string, body: object}): Promise<unknown>}} Http
 * @typedef {{directory: string, client: {_client: Http}}} Context
 */

/**
 * Filled in when the plugin is written out.
 * @type {{script: string, editTools: string[], ignoredTools: string[],
 *   commands: Record<string, string[]>}}
 */
const WIRING = JSON.parse("{}");

const INTERRUPTED = "The user interrupted this edit. Nothing was written.";

/**
 * A fault of ours refuses an edit, and never a shell command or another tool.
 * @param {Payload} payload
 * @param {string} cause
 * @returns {Answer}
 */
function refusal({ tool = "" }, cause) {
  const deny = `code-preview's hook ${cause}, so this edit cannot be reviewed. Nothing was written. Ask the user to run \`code-preview start\`.`;
  return WIRING.editTools.includes(tool) ? { deny } : {};
}

/**
 * The program has moved or been removed. As in hook.py, which names a shut gate's file, only a turn
 * whose gate was shut is refused, and only until the next prompt.
 * @param {string} event
 * @param {Payload} payload
 * @returns {Answer}
 */
function withoutHook(event, payload) {
  const name = Buffer.from(`opencode "${payload.parentID ?? payload.sessionID}"`).toString("hex");
  const gate = resolve(WIRING.script, "../shut-gates", name);
  if (event === "chat.message" && !payload.parentID && !payload.syntheticPrompt) {
    rmSync(gate, { force: true });
  }
  return existsSync(gate) ? refusal(payload, "is missing") : {};
}

/**
 * Ending the hook is what withdraws its previews.
 * @param {string} event
 * @param {Payload} payload
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answer>}
 */
async function hook(event, payload, signal) {
  const [program, ...words] = WIRING.commands[event];
  if (!existsSync(program) || !existsSync(WIRING.script)) return withoutHook(event, payload);
  const child = spawn(program, words, {
    signal,
    stdio: ["pipe", "pipe", "ignore"],
    windowsHide: true,
  });
  let printed = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
  const failure = await new Promise((done) => {
    child.on("error", done).on("close", (code, killer) => done(killer ?? code));
    child.stdin.on("error", done).end(JSON.stringify(payload));
  });
  return failure ? refusal(payload, `failed (${failure})`) : JSON.parse(printed || "{}");
}

/**
 * @param {Call} call
 * @returns {Promise<unknown>}
 */
async function ended({ life: { signal } }) {
  return signal.aborted || new Promise((done) => signal.addEventListener("abort", done));
}

/** The text of the reply that each session is getting. OpenCode stores it only at its end. */
class Replies {
  /** @type {Map<string | undefined, {texts: Map<string, string>, calls: Set<string>}>} */
  #bySession = new Map();

  /** @param {BusEvent} event */
  hear({ type, properties }) {
    if (type === "message.part.updated") {
      const { id, type: kind, sessionID, text = "", callID } = properties.part;
      if (kind === "step-start")
        this.#bySession.set(sessionID, { texts: new Map(), calls: new Set() });
      if (kind === "text") this.#bySession.get(sessionID)?.texts.set(id, text);
      if (callID) this.#bySession.get(sessionID)?.calls.add(callID);
      if (kind === "step-finish") this.#bySession.delete(sessionID);
    } else if (type === "message.part.delta") {
      const { sessionID, partID, delta } = properties;
      const texts = this.#bySession.get(sessionID)?.texts;
      if (texts?.has(partID)) texts.set(partID, texts.get(partID) + delta);
    }
  }

  /**
   * The text so far of the reply that made a call.
   * @param {Partial<Input>} input
   */
  textBefore({ sessionID, callID = "" }) {
    const reply = this.#bySession.get(sessionID);
    return reply?.calls.has(callID) ? [...reply.texts.values()].join("\n\n") : undefined;
  }
}

class Relay {
  /** @type {Set<Call>} */
  #calls = new Set();
  /** @type {Map<string, AbortController>} The reviews that wait beside a prompt, by its id. */
  #prompts = new Map();
  /** @type {Promise<unknown>} The report of the last stop or of the start. Others wait for it. */
  #lastStop;
  /** @type {Map<string | undefined, string>} For a subagent's session, that of its agent. */
  #parents = new Map();
  #replies = new Replies();
  /** @type {Map<string | undefined, string | undefined>} The kind of each subagent's session. */
  #kinds = new Map();
  #context;

  /** @param {Context} context */
  constructor(context) {
    this.#context = context;
    this.#lastStop = hook("plugin.loaded", this.#payload({ input: {} }));
  }

  /**
   * @param {{sessionID: string, agent?: string}} input
   * @param {Prompt} prompt
   */
  async prompted(input, { message, parts }) {
    if (this.#parents.has(input.sessionID)) this.#kinds.set(input.sessionID, input.agent);
    await this.#lastStop;
    const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text;
    // Left out when false, so that the key alone shows that no person sent the message.
    const syntheticPrompt = parts.every((part) => part.synthetic) || undefined;
    const payload = { ...this.#payload({ input }), prompt, syntheticPrompt };
    const { note } = await hook("chat.message", payload);
    if (!note) return;
    // Parts are sorted by id.
    const id = `${parts.at(-1)?.id ?? "prt_"}z`;
    const place = { sessionID: input.sessionID, messageID: message.id };
    parts.push({ ...place, id, type: "text", text: note, synthetic: true });
  }

  /** OpenCode does not wait for what its events start. */
  async finish() {
    await this.#lastStop;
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
    await Promise.all([this.#lastStop, ...ahead.map(ended)]);
    const { signal } = call.life;
    const answer = signal.aborted
      ? {}
      : await hook("tool.execute.before", this.#payload(call), signal);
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
    const { note } = await hook("tool.execute.after", this.#payload({ input }));
    if (note) result.output += `\n\n${note}`;
    this.#end(this.#find(input.sessionID, input.callID));
  }

  /** @param {BusEvent} event */
  async hear(event) {
    this.#replies.hear(event);
    const { type, properties } = event;
    if (type === "permission.asked") {
      await this.#answerPrompt(properties);
    } else if (type === "permission.replied") {
      this.#prompts.get(properties.requestID)?.abort();
    } else if (type === "message.part.updated" && properties.part.state?.status === "error") {
      await this.#fail(this.#find(properties.part.sessionID, properties.part.callID));
    } else if (type === "session.error" && properties.error?.name === "MessageAbortedError") {
      this.#endSession(properties.sessionID);
    } else if (type === "session.created" && properties.info.parentID) {
      const { id, parentID } = properties.info;
      this.#parents.set(id, this.#parents.get(parentID) ?? parentID);
    } else if (type === "session.idle") {
      this.#endSession(properties.sessionID);
      this.#lastStop = hook(type, this.#payload({ input: properties }));
    }
  }

  /** @param {Request} request */
  async #answerPrompt({ id, sessionID, permission, tool }) {
    const call = this.#find(sessionID, tool?.callID);
    // The same call can also ask to leave the project, which no review has shown.
    if (!call || permission !== "edit") return;
    const { deny, reviewed } = call.reviewed
      ? { reviewed: call.reviewed }
      : await this.#reviewBeside(id, call);
    if (deny === undefined && reviewed !== "accepted") return;
    call.refused = deny !== undefined;
    const body = deny === undefined ? { reply: "once" } : { reply: "reject", message: deny };
    // The client's own method for this takes no message, and without one a rejection ends the turn.
    await this.#context.client._client.post({ url: `/permission/${id}/reply`, body });
  }

  /**
   * @param {string} prompt
   * @param {Call} call
   * @returns {Promise<Answer>}
   */
  async #reviewBeside(prompt, call) {
    const review = new AbortController();
    this.#prompts.set(prompt, review);
    ended(call).then(() => review.abort());
    const answer = await hook("permission.asked", this.#payload(call), review.signal);
    this.#prompts.delete(prompt);
    return review.signal.aborted ? {} : answer;
  }

  /**
   * No tool.execute.after follows a tool that failed.
   * @param {Call | undefined} call
   */
  async #fail(call) {
    this.#end(call);
    // The daemon must remember a correction until the model has proposed it.
    if (call && !call.refused) await hook("tool.failed", this.#payload({ input: call.input }));
  }

  /** @param {Input} input */
  #watches({ tool }) {
    return !WIRING.ignoredTools.includes(tool);
  }

  /** @param {Call[]} calls */
  #shareFile(...calls) {
    if (calls.some(({ input }) => !WIRING.editTools.includes(input.tool))) return false;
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

/** @param {Context} context */
export async function CodePreview(context) {
  const relay = new Relay(context);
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
