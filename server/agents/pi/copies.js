// pi may load the extension several times: for the user, for the project and for the launch.
// Only the oldest copy acts, so that each event reaches the daemon once.

/** @type {typeof globalThis & {codePreviewCopies?: Set<Copy>}} */
const shared = globalThis;
// This is global, since each copy may have its own instance of this module.
const living = (shared.codePreviewCopies ??= new Set());

/** One loaded copy of the extension, from its start until `leave`. */
export class Copy {
  /** @param {string} conversation The id of the one that it serves. */
  constructor(conversation) {
    this.conversation = conversation;
    living.add(this);
  }

  get acts() {
    return [...living].find(({ conversation }) => conversation === this.conversation) === this;
  }

  leave() {
    living.delete(this);
  }
}
