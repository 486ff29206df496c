// Connects OpenCode 1's plugin API to the relay.

import { Relay } from "./relay.js";

/**
 * @import {Args, Host, Input, Prompt, Wiring} from "./types.js"
 *
 * @typedef {{id: string, type: string, sessionID: string, text?: string, callID?: string,
 *   state?: {status: string}}} Part
 * @typedef {{type: "permission.asked" | "question.asked", properties: Prompt}
 *   | {type: "permission.replied" | "question.replied" | "question.rejected",
 *      properties: {requestID: string}}
 *   | {type: "message.part.updated", properties: {part: Part}}
 *   | {type: "message.part.delta", properties: {sessionID: string, partID: string, delta: string}}
 *   | {type: "session.error", properties: {sessionID?: string, error?: {name: string}}}
 *   | {type: "session.created", properties: {info: {id: string, parentID?: string}}}
 *   | {type: "session.idle", properties: {sessionID: string}}} BusEvent
 *
 * @typedef {{id: string, type: string, text?: string, synthetic?: boolean}} MessagePart
 * @typedef {{message: {id: string}, parts: MessagePart[]}} Message
 *
 * @typedef {{post(options: {url: string, body: object}): Promise<unknown>}} Http
 * @typedef {{directory: string, client: {_client: Http}}} Context
 */

// `opencode run` answers every prompt by itself.
const IS_SCRIPTED = process.argv.includes("run");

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

/**
 * @param {Context} context
 * @returns {Host}
 */
function hostOf({ directory, client: { _client: http } }) {
  return {
    about: { directory, major: 1 },
    // The client's own method for this takes no message, and without one a rejection ends the turn.
    permit: ({ id }, reply, message) =>
      http.post({ url: `/permission/${id}/reply`, body: { reply, message } }),
    answer: ({ id }, answers) => http.post({ url: `/question/${id}/reply`, body: { answers } }),
  };
}

/**
 * @param {Relay} relay
 * @param {{sessionID: string, agent?: string}} input
 * @param {Message} message
 */
async function prompted(relay, input, { message, parts }) {
  const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text;
  const isSynthetic = parts.every((part) => part.synthetic);
  const note = await relay.prompted(input, { prompt, isSynthetic });
  if (!note) return;
  // Parts are sorted by id.
  const id = `${parts.at(-1)?.id ?? "prt_"}z`;
  const place = { sessionID: input.sessionID, messageID: message.id };
  parts.push({ ...place, id, type: "text", text: note, synthetic: true });
}

/**
 * @param {Relay} relay
 * @param {BusEvent} event
 */
async function hear(relay, { type, properties }) {
  switch (type) {
    case "permission.asked":
    case "question.asked":
      if (properties.permission === "edit" || !IS_SCRIPTED) await relay.asked(properties);
      break;
    case "permission.replied":
    case "question.replied":
    case "question.rejected":
      relay.prompts.close(properties.requestID);
      break;
    case "message.part.updated":
      // No tool.execute.after follows a tool that failed.
      if (properties.part.state?.status !== "error") break;
      await relay.failed(properties.part.sessionID, properties.part.callID);
      break;
    case "session.error":
      if (properties.error?.name === "MessageAbortedError") relay.interrupted(properties.sessionID);
      break;
    case "session.created":
      if (properties.info.parentID) relay.addSubagent(properties.info.id, properties.info.parentID);
      break;
    case "session.idle":
      relay.stopped(properties.sessionID);
  }
}

/**
 * @param {Context} context
 * @param {Wiring} wiring
 */
export function start(context, wiring) {
  const relay = new Relay(hostOf(context), wiring);
  const replies = new Replies();
  return {
    /** @type {(input: {sessionID: string, agent?: string}, message: Message) => Promise<void>} */
    "chat.message": (input, message) => prompted(relay, input, message),
    dispose: () => relay.finish(),
    /** @type {(input: Input, output: {args: Args}) => Promise<void>} */
    "tool.execute.before": async (input, { args }) => {
      // A new object would be ignored.
      Object.assign(args, (await relay.before(input, args, () => replies.textBefore(input))).args);
    },
    /** @type {(input: Input, result: {output: string}) => Promise<void>} */
    "tool.execute.after": async (input, result) => {
      const note = await relay.after(input);
      if (note) result.output += `\n\n${note}`;
    },
    /** @type {(input: {event: BusEvent}) => Promise<void>} */
    event: ({ event }) => {
      replies.hear(event);
      return hear(relay, event);
    },
  };
}
