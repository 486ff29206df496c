// Calls to the daemon, and the overview that it sends.
/** @import { Overview } from "./types.js" */
import { Cell } from "./cell.js";
import { Link } from "./link.js";

// A tunnel can die without closing the socket.
const PING_MILLISECONDS = 10_000;

/** The daemon refused a call, or could not be reached. */
export class CallError extends Error {
  /** @param {{code?: number, message: string, data?: any}} error */
  constructor({ code, message, data }) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** @type {Cell<"connecting" | "connected" | "disconnected" | "refused">} */
export const connection = new Cell("connecting");
export const overview = new Cell(/** @type {Overview | null} */ (null));

/** @type {Map<number, {resolve(result: any): void, reject(error: Error): void}>} */
const waiting = new Map();
let lastId = 0;
let silentPings = 0;

export const link = new Link({
  opened: () => (silentPings = 0),
  heard(data) {
    const { id, method, params, result, error } = JSON.parse(data);
    silentPings = 0;
    if (method === "ping")
      return void link.send(JSON.stringify({ jsonrpc: "2.0", id, result: {} }));
    if (method === "overview") {
      overview.set(params);
      connection.set("connected");
    } else if (error) {
      waiting.get(id)?.reject(new CallError(error));
    } else {
      waiting.get(id)?.resolve(result);
    }
    waiting.delete(id);
  },
  lost(refused) {
    const message = "The connection was lost before the daemon answered.";
    for (const { reject } of waiting.values()) reject(new CallError({ message }));
    waiting.clear();
    if (refused) overview.set(null);
    connection.set(refused ? "refused" : "disconnected");
  },
});

setInterval(() => {
  if (connection.value !== "connected") return;
  if (silentPings++ >= 2) link.lose();
  else link.send(JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method: "ping" }));
}, PING_MILLISECONDS);

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>}
 */
export function call(method, params) {
  return new Promise((resolve, reject) => {
    const id = ++lastId;
    const isSent = link.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    if (isSent) waiting.set(id, { resolve, reject });
    else reject(new CallError({ message: "The daemon is not connected, so nothing was done." }));
  });
}
