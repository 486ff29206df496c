// What pi gives an extension, as far as ours uses it.

/**
 * @typedef {{type: string, text?: string}} Block
 * @typedef {{role: string, content: Block[] | string}} Message
 *
 * @typedef {object} Context
 * @property {string} cwd
 * @property {string} mode
 * @property {AbortSignal} [signal] Aborted when the person interrupts.
 * @property {() => boolean} isIdle
 * @property {{getSessionId(): string}} sessionManager
 *
 * @typedef {{toolName: string, toolCallId: string, parentToolCallId?: string}} ToolEvent
 * @typedef {ToolEvent & {input: Record<string, unknown>}} ToolCall
 * @typedef {ToolEvent & {content?: Block[], structuredContent?: unknown}} ToolResult
 *
 * @typedef {object} Pi
 * @property {(event: string, handler: (event: any, context: Context) => unknown) => void} on
 * @property {() => {name: string, sourceInfo: {source: string}}[]} getAllTools
 * @property {() => string[]} getActiveTools
 * @property {(names: string[]) => void} setActiveTools
 * @property {(tool: object) => void} registerTool
 *
 * @typedef {Record<"createEditToolDefinition" | "createWriteToolDefinition",
 *   (cwd: string) => {name: string}>} Library
 *
 * @typedef {import("../javascript/hook.js").Wiring
 *   & {editTools: string[], ignoredTools: string[]}} Wiring
 */

export {};
