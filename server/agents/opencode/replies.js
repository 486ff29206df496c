/** @import {BusEvent, Input} from "./types.js" */

/** The text of the reply that each session is getting. OpenCode stores it only at its end. */
export class Replies {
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
