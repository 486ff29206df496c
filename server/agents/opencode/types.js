// What OpenCode gives a plugin, and what the daemon answers.

/**
 * @typedef {Record<string, unknown>} Args
 * @typedef {{tool: string, sessionID: string, callID: string}} Input
 *
 * @typedef {object} Answer
 * @property {string} [deny] The reason, for the model.
 * @property {Args} [args] What to change in the tool's arguments.
 * @property {"accepted" | "partly"} [reviewed] With "partly", OpenCode's own prompt stays.
 * @property {string} [note] For the model.
 * @property {"once" | "always"} [approve] The reply to a command's prompt.
 * @property {string[][]} [answers] The reply to a prompt with questions.
 *
 * @typedef {object} Call A tool call that has yet to end.
 * @property {Input} input
 * @property {Args} args
 * @property {AbortController} life Aborted when the call ends, however it does.
 * @property {Answer["reviewed"]} [reviewed]
 * @property {boolean} [refused] We answered its prompt with a rejection.
 *
 * @typedef {{id: string, sessionID: string, permission?: string, questions?: object[],
 *   tool?: {callID: string}}} Prompt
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
 * @typedef {Partial<Input> & {parentID?: string} & Record<string, unknown>} Payload
 *
 * @typedef {{post(options: {url: string, body: object}): Promise<unknown>}} Http
 * @typedef {{directory: string, client: {_client: Http}}} Context
 * @typedef {import("../javascript/hook.js").Wiring
 *   & {editTools: string[], ignoredTools: string[]}} Wiring
 */

export {};
