// A session's viewer. It asks for the size of its pane, and takes the size that the daemon gives.
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { Link } from "./link.js";

const HISTORY_ROWS = 10_000;
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** @typedef {{titled(title: string): void, refused(cause: string): void, left(): void, unsent(): void}} Listener */

/** An xterm.js terminal that shows one session and types into it. */
export class Viewer {
  #fit = new FitAddon();
  #life = new AbortController();
  #asked = "";
  #listener;
  #link;
  #observer;

  /**
   * @param {HTMLElement} pane
   * @param {string} session
   * @param {Listener} listener
   */
  constructor(pane, session, listener) {
    this.#listener = listener;
    const { fontFamily, fontSize, color, backgroundColor } = getComputedStyle(pane);
    this.terminal = new Terminal({
      allowProposedApi: true,
      fontFamily,
      fontSize: parseFloat(fontSize),
      macOptionClickForcesSelection: true,
      scrollback: HISTORY_ROWS,
      theme: { foreground: color, background: backgroundColor },
    });
    const opened = () => ((this.#asked = ""), this.#ask());
    const heard = (/** @type {ArrayBuffer} */ data) => this.#hear(new Uint8Array(data));
    this.#link = new Link({ opened, heard, lost() {} }, session);
    this.#open(pane);
    this.#observer = new ResizeObserver(this.#ask);
    this.#observer.observe(pane);
    document.addEventListener("visibilitychange", this.#ask, { signal: this.#life.signal });
    this.#scrollByTouch(pane);
    this.#link.connect();
  }

  /** @param {HTMLElement} pane */
  #open(pane) {
    const { terminal } = this;
    terminal.loadAddon(this.#fit);
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = "11";
    // The sequence that writes to the clipboard.
    terminal.parser.registerOscHandler(52, () => true);
    terminal.onTitleChange(this.#listener.titled);
    terminal.onData((keys) => this.#send("i", keys) || this.#listener.unsent());
    terminal.onBinary((keys) =>
      this.#send(
        "i",
        Array.from(keys, (key) => key.charCodeAt(0)),
      ),
    );
    terminal.attachCustomKeyEventHandler((event) => {
      const isLeaving = event.ctrlKey && event.key === "\\";
      if (isLeaving) this.#listener.left();
      // With a selection, Ctrl+C is the browser's, and copies.
      return !isLeaving && !(event.ctrlKey && event.key === "c" && terminal.hasSelection());
    });
    pane.addEventListener("copy", () => terminal.clearSelection(), { signal: this.#life.signal });
    terminal.open(pane);
  }

  /**
   * xterm.js 6.0 scrolls only by wheel and scrollbar.
   * @param {HTMLElement} pane
   */
  #scrollByTouch(pane) {
    const options = { signal: this.#life.signal, passive: true };
    let last = 0;
    pane.addEventListener("touchstart", ({ touches }) => (last = touches[0].clientY), options);
    pane.addEventListener(
      "touchmove",
      ({ touches }) => {
        const height = (this.terminal.element?.clientHeight ?? 1) / this.terminal.rows;
        const rows = Math.trunc((last - touches[0].clientY) / height);
        last -= rows * height;
        this.terminal.scrollLines(rows);
      },
      options,
    );
  }

  /**
   * @param {string} kind
   * @param {string | number[]} payload
   */
  #send(kind, payload = "") {
    const bytes = typeof payload === "string" ? encoder.encode(payload) : payload;
    const frame = new Uint8Array(bytes.length + 1).fill(kind.charCodeAt(0), 0, 1);
    frame.set(bytes, 1);
    return this.#link.send(frame);
  }

  #ask = () => {
    const size = this.#fit.proposeDimensions();
    if (!size?.cols || !size.rows) return;
    const wanted = document.hidden ? "hidden" : `${size.cols} ${size.rows}`;
    if (wanted === this.#asked) return;
    if (document.hidden ? this.#send("h") : this.#send("s", wanted)) this.#asked = wanted;
  };

  /** @param {Uint8Array} frame */
  #hear(frame) {
    const [kind, payload] = [String.fromCharCode(frame[0]), frame.subarray(1)];
    if (kind === "o") {
      this.terminal.write(payload, () => this.#send("a", String(payload.length)));
    } else if (kind === "r") {
      const [columns, rows] = decoder.decode(payload).split(" ").map(Number);
      // Writes are queued, and those before this one were meant for the old size.
      this.terminal.write("\x1bc", () => this.terminal.resize(columns, rows));
    } else {
      this.#link.close();
      if (kind === "e") this.#listener.refused(decoder.decode(payload));
    }
  }

  /** @param {string} keys */
  press(keys) {
    const { applicationCursorKeysMode: isApplication } = this.terminal.modes;
    const isArrow = keys.startsWith("\x1b[") && "ABCD".includes(keys[2]);
    this.terminal.input(isArrow && isApplication ? keys.replace("[", "O") : keys);
  }

  /** The selection, or else the history and the screen. */
  text() {
    if (this.terminal.hasSelection()) return this.terminal.getSelection();
    this.terminal.selectAll();
    const all = this.terminal.getSelection();
    this.terminal.clearSelection();
    return all.trimEnd();
  }

  close() {
    this.#life.abort();
    this.#observer.disconnect();
    this.#link.close();
    this.terminal.dispose();
  }
}
