// An agent may load the plugin several times: for the user, for the project and for the launch.
// Only the oldest copy acts, so that each event reaches the daemon once.

/** @type {typeof globalThis & {codePreviewCopies?: Set<Copy>}} */
const shared = globalThis;
// This is global, since each copy may have its own instance of this module.
const living = (shared.codePreviewCopies ??= new Set());

/** One loaded copy of the plugin, from its start until `leave`. */
export class Copy {
  /** @param {string} scope What it serves, such as a folder or a conversation. */
  constructor(scope) {
    this.scope = scope;
    living.add(this);
  }

  get acts() {
    return [...living].find(({ scope }) => scope === this.scope) === this;
  }

  leave() {
    living.delete(this);
  }
}
