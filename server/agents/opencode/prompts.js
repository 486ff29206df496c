// Puts OpenCode's own prompts before the person elsewhere too. The first answer wins.

/**
 * @import {Answer, Call, Http, Prompt} from "./types.js"
 * @typedef {(signal: AbortSignal) => Promise<Answer>} Ask
 */

export class Prompts {
  /** @type {Map<string, AbortController>} The prompts that are up, by their ids. */
  #open = new Map();
  #http;

  /** @param {Http} http */
  constructor(http) {
    this.#http = http;
  }

  /**
   * Answers the prompt of an edit, which may have been reviewed already.
   * @param {Prompt} prompt
   * @param {Call} call
   * @param {Ask} review
   */
  async answerEdit({ id }, call, review) {
    call.life.signal.addEventListener("abort", () => this.close(id));
    const { deny, reviewed } = call.reviewed
      ? { reviewed: call.reviewed }
      : await this.#beside(id, review);
    if (deny === undefined && reviewed !== "accepted") return;
    call.refused = deny !== undefined;
    await this.#replyToPermission(id, { deny, approve: "once" });
  }

  /**
   * Answers any other prompt. `onClose` is called when it goes, whoever answered it.
   * @param {Prompt} prompt
   * @param {Ask} ask
   * @param {() => void} onClose
   */
  async answerRequest({ id, questions }, ask, onClose) {
    const answer = await this.#beside(id, (signal) => {
      signal.addEventListener("abort", onClose);
      return ask(signal);
    });
    if (!questions) return this.#replyToPermission(id, answer);
    // A question's rejection takes no message, so the reason goes as its answer.
    const { deny, answers = deny && questions.map(() => [deny]) } = answer;
    if (answers) await this.#http.post({ url: `/question/${id}/reply`, body: { answers } });
  }

  /** @param {string} id */
  close(id) {
    this.#open.get(id)?.abort();
    this.#open.delete(id);
  }

  /**
   * @param {string} id
   * @param {Ask} ask
   * @returns {Promise<Answer>}
   */
  async #beside(id, ask) {
    const life = new AbortController();
    this.#open.set(id, life);
    const answer = await ask(life.signal);
    return life.signal.aborted ? {} : answer;
  }

  /**
   * The client's own method for this takes no message, and without one a rejection ends the turn.
   * @param {string} id
   * @param {Answer} answer
   */
  async #replyToPermission(id, { deny, approve }) {
    const body = deny === undefined ? { reply: approve } : { reply: "reject", message: deny };
    if (body.reply) await this.#http.post({ url: `/permission/${id}/reply`, body });
  }
}
