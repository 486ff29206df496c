// code-preview's plugin for OpenCode. Each major version has a plugin API of its own, and a module
// here that connects that API to the one relay.

import * as version1 from "./version1.js";
import * as version2 from "./version2.js";

/**
 * @param {version1.Context | version2.Context} context
 * @param {import("./types.js").Wiring} wiring
 */
export function start(context, wiring) {
  return "location" in context ? version2.start(context, wiring) : version1.start(context, wiring);
}
