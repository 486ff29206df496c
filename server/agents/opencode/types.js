// What the relay takes from either version of OpenCode, and what the daemon answers.

/**
 * @typedef {Record<string, unknown>} Args
 * @typedef {{tool: string, sessionID: string, callID: string}} Input
 *
 * @typedef {object} Answer
 * @property {string} [deny] The reason, for the model.
 * @property {Args} [args] What to change in the tool's arguments.
 * @property {string} [tool] Another tool, to which those arguments go.
 * @property {"accepted" | "partly"} [reviewed] With "partly", OpenCode's own prompt stays.
 * @property {string} [note] For the model.
 * @property {"once" | "always"} [approve] The reply to a command's prompt.
 * @property {string[][]} [answers] The reply to a prompt with questions.
 *
 * @typedef {object} Call A tool call that has yet to end.
 * @property {Input} input
 * @property {Args} args
 * @property {string} [modelText] What the model said before it.
 * @property {AbortController} life Aborted when the call ends, however it does.
 * @property {Answer["reviewed"]} [reviewed]
 * @property {boolean} [refused] We answered its prompt with a rejection.
 *
 * @typedef {{id: string, sessionID: string, permission?: string, questions?: object[],
 *   tool?: {callID: string}} & Record<string, unknown>} Prompt In version 1's form.
 *
 * @typedef {object} Host The OpenCode that a relay serves.
 * @property {{directory: string, major: number, isShared?: boolean}} about Goes with each event.
 * @property {number} [pid] Its process, if the plugin runs in another.
 * @property {(prompt: Prompt, reply: string, message?: string) => Promise<unknown>} permit
 * @property {(prompt: Prompt, answers: string[][]) => Promise<unknown>} [answer]
 *
 * @typedef {Partial<Input> & {parentID?: string} & Record<string, unknown>} Payload
 * @typedef {import("../javascript/hook.js").Wiring
 *   & {editTools: string[], ignoredTools: string[]}} Wiring
 */

export {};
