// A WebSocket to the daemon that proves the token, and comes back by itself.
import { UNAUTHORIZED } from "./types.js";

const RETRY_MILLISECONDS = [200, 500, 1000, 2000];

/**
 * The secret that the address brought, until the daemon has taken or refused it. Only one that is
 * taken is stored, so that an old address cannot replace a good token.
 * @type {{token?: string, ticket?: string} | null}
 */
let offered = null;

/** Move a token or a ticket out of the address bar. Return whether there was one. */
export function takeSecret() {
  const [, kind, secret] = location.hash.match(/^#(token|ticket)=(.*)/) ?? [];
  if (!kind) return false;
  offered = { [kind]: secret };
  history.replaceState(null, "", "/");
  return true;
}

/**
 * @param {string} nonce
 * @param {typeof offered} secret With none, the stored token is used.
 */
async function credentials(nonce, secret) {
  if (secret?.ticket) return secret;
  const bytes = (/** @type {string} */ text) => new TextEncoder().encode(text);
  const token = bytes(secret?.token || localStorage.getItem("token") || "none");
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", token, hmac, false, ["sign"]);
  const proof = new Uint8Array(await crypto.subtle.sign(hmac, key, bytes(nonce)));
  return { proof: Array.from(proof, (byte) => byte.toString(16).padStart(2, "0")).join("") };
}

/**
 * @typedef {object} Listener
 * @property {() => void} opened
 * @property {(data: any) => void} heard
 * @property {(refused: boolean) => void} lost After a refusal it waits for `connect`.
 */

/** One connection to the daemon: the calls of the page, or the terminal of one session. */
export class Link {
  /** @type {WebSocket | undefined} */
  #socket;
  #isOpen = false;
  #failures = 0;
  #retry = 0;
  /** @type {typeof offered} */
  #tried = null;
  #listener;
  #session;

  /**
   * @param {Listener} listener
   * @param {string} [session] The session to view, if this is a terminal's connection.
   */
  constructor(listener, session) {
    this.#listener = listener;
    this.#session = session;
  }

  connect() {
    this.close();
    const socket = (this.#socket = new WebSocket(`ws://${location.host}/socket`));
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) =>
      this.#isOpen ? this.#listener.heard(data) : this.#greet(socket, JSON.parse(data));
    socket.onclose = ({ code }) => this.lose(code === UNAUTHORIZED);
  }

  /**
   * @param {WebSocket} socket
   * @param {any} message
   */
  async #greet(socket, { method, params, result }) {
    if (method === "challenge") {
      this.#tried = offered;
      const given = { ...(await credentials(params.nonce, offered)), session: this.#session };
      if (socket.readyState !== WebSocket.OPEN) return;
      socket.send(JSON.stringify({ jsonrpc: "2.0", id: 0, method: "hello", params: given }));
      return;
    }
    const token = result.token ?? this.#tried?.token;
    if (token) localStorage.setItem("token", token);
    this.#forgetTried();
    this.#isOpen = true;
    this.#failures = 0;
    this.#listener.opened();
  }

  #forgetTried() {
    if (offered === this.#tried) offered = null;
    this.#tried = null;
  }

  lose(refused = false) {
    // A refusal is final, unless it was of an address's secret: the stored token may still work.
    const isFinal = refused && !this.#tried;
    if (refused) this.#forgetTried();
    this.close();
    const wait = RETRY_MILLISECONDS[Math.min(this.#failures++, RETRY_MILLISECONDS.length - 1)];
    if (!isFinal) this.#retry = window.setTimeout(() => this.connect(), wait);
    this.#listener.lost(isFinal);
  }

  /** @param {string | Uint8Array<ArrayBuffer>} data */
  send(data) {
    // A socket that is closing drops what it is given, some time before it reports its end.
    if (this.#isOpen && this.#socket?.readyState !== WebSocket.OPEN) this.lose();
    if (this.#isOpen) this.#socket?.send(data);
    return this.#isOpen;
  }

  close() {
    clearTimeout(this.#retry);
    this.#isOpen = false;
    if (this.#socket) {
      this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
  }
}
