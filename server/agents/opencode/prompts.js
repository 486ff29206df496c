// Puts OpenCode's own prompts before the person elsewhere too. The first answer wins.

/**
 * @import {Answer, Call, Host, Prompt} from "./types.js"
 * @typedef {(signal: AbortSignal) => Promise<Answer>} Ask
 */

export class Prompts {
  /** @type {Map<string, AbortController>} The prompts that are up, by their ids. */
  #open = new Map();
  #host;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  /**
   * Answers the prompt of an edit, which may have been reviewed already.
   * @param {Prompt} prompt
   * @param {Call} call
   * @param {Ask} review
   */
  async answerEdit(prompt, call, review) {
    const { id } = prompt;
    call.life.signal.addEventListener("abort", () => this.close(id));
    const { deny, reviewed } = call.reviewed
      ? { reviewed: call.reviewed }
      : await this.#beside(id, review);
    if (deny === undefined && reviewed !== "accepted") return;
    call.refused = deny !== undefined;
    await this.#replyToPermission(prompt, { deny, approve: "once" });
  }

  /**
   * Answers any other prompt. `onClose` is called when it goes, whoever answered it.
   * @param {Prompt} prompt
   * @param {Ask} ask
   * @param {() => void} onClose
   */
  async answerRequest(prompt, ask, onClose) {
    const { id, questions } = prompt;
    const answer = await this.#beside(id, (signal) => {
      signal.addEventListener("abort", onClose);
      return ask(signal);
    });
    if (!questions) return this.#replyToPermission(prompt, answer);
    // A question's rejection takes no message, so the reason goes as its answer.
    const { deny, answers = deny && questions.map(() => [deny]) } = answer;
    if (answers) await this.#host.answer?.(prompt, answers);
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
   * @param {Prompt} prompt
   * @param {Answer} answer
   */
  async #replyToPermission(prompt, { deny, approve }) {
    const reply = deny === undefined ? approve : "reject";
    if (reply) await this.#host.permit(prompt, reply, deny);
  }
}
