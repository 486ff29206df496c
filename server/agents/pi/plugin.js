// code-preview's extension for pi. It connects pi's events to a relay for each conversation.

import { Copy } from "./copies.js";
import { Relay } from "./relay.js";

/** @import {Context, Library, Pi, Wiring} from "./types.js" */

/** @type {Record<string, (relay: Relay, event: any, context: Context) => unknown>} */
const HANDLERS = {
  input: (relay, event) => relay.typed(event),
  before_agent_start: (relay, event) => relay.prompted(event),
  message_end: (relay, { message }) => relay.heard(message),
  tool_call: (relay, event, { signal }) => relay.before(event, signal),
  tool_result: (relay, event) => relay.after(event),
  tool_execution_end: (relay, event) => relay.ended(event),
  ui_prompt_start: (relay, { title }, context) => context.isIdle() || relay.openDialog(title),
  ui_prompt_end: (relay) => relay.closeDialog(),
  agent_settled: (relay, { aborted }) => relay.settled(aborted),
  session_shutdown: (relay, { reason }) => relay.close(reason),
};

/**
 * pi asks about all of a reply's calls before it runs any, unless a tool says otherwise. An accepted
 * edit must be written before the next is shown, so its own edit tools are replaced by copies that
 * say so. Another extension's tool of the same name stays.
 * @param {Pi} pi
 * @param {Library} library
 * @param {string} folder
 */
function runEditsInTurn(pi, library, folder) {
  const active = pi.getActiveTools();
  const builtIn = pi.getAllTools().filter(({ sourceInfo }) => sourceInfo.source === "builtin");
  for (const create of [library.createEditToolDefinition, library.createWriteToolDefinition]) {
    const tool = create(folder);
    if (!builtIn.some(({ name }) => name === tool.name)) continue;
    pi.registerTool({ ...tool, executionMode: "sequential" });
  }
  // Registering can switch on a tool that the user has switched off.
  if (`${pi.getActiveTools()}` !== `${active}`) pi.setActiveTools(active);
}

/**
 * @param {{pi: Pi, library: Library}} given
 * @param {Wiring} wiring
 */
export function start({ pi, library }, wiring) {
  /** @type {Copy | undefined} */
  let copy;
  /** @type {Relay | undefined} */
  let relay;
  pi.on("session_start", async ({ reason }, context) => {
    copy?.leave();
    copy = new Copy(context.sessionManager.getSessionId());
    relay = copy.acts ? new Relay(context, wiring) : undefined;
    await relay?.report("session_start", { reason });
  });
  for (const [name, handle] of Object.entries(HANDLERS)) {
    pi.on(name, (event, context) => relay && handle(relay, event, context));
  }
  // This waits for a prompt, so that other extensions have registered their tools.
  pi.on("before_agent_start", (_, { cwd }) => relay && runEditsInTurn(pi, library, cwd));
  pi.on("session_shutdown", () => copy?.leave());
}
