/** Sends the events that wait for no decision, so that they reach the daemon in order. */
export class Reports {
  /** @type {Promise<unknown>} Settles once all that were added are over, and never fails. */
  sent = Promise.resolve();

  /**
   * @template T
   * @param {() => Promise<T>} send Called once the earlier ones are over.
   */
  add(send) {
    const answer = this.sent.then(send);
    this.sent = Promise.allSettled([answer]);
    return answer;
  }
}
