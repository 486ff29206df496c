// A session's viewer. It asks for the size of its pane, and takes the size that the daemon gives.
/** @import { Place } from "./scrollback.js" */
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { Link } from "../common/link.js";
import { darkTheme, terminalTheme, viewerColours } from "./colours.js";
import { placeIn, returnTo } from "./scrollback.js";

const HISTORY_ROWS = 10_000;
// The daemon ends each full paint with this.
const PAINTED = "\x1b[?2026l";
// Writing this queues a callback behind the output so far. Terminals ignore it.
const NOTHING = "\0";
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** @typedef {{titled(title: string): void, refused(cause: string): void, left(): void, unsent(): void}} Listener */

/** An xterm.js terminal that shows one session and types into it. */
export class Viewer {
  #fit = new FitAddon();
  #closing = new AbortController();
  #asked = "";
  #hasExited = false;
  /**
   * Where the person was reading, from a reset until the paint that follows it.
   * @type {Place | null}
   */
  #place = null;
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
    const { fontFamily, fontSize } = getComputedStyle(pane);
    this.terminal = new Terminal({
      allowProposedApi: true,
      fontFamily,
      fontSize: parseFloat(fontSize),
      macOptionClickForcesSelection: true,
      minimumContrastRatio: 4.5,
      scrollback: HISTORY_ROWS,
      theme: terminalTheme(),
    });
    const opened = () => {
      this.#send("c", viewerColours());
      this.#asked = "";
      this.#ask();
    };
    const heard = (/** @type {ArrayBuffer} */ data) => this.#hear(new Uint8Array(data));
    this.#link = new Link({ opened, heard, lost() {} }, session);
    this.#open(pane);
    this.#observer = new ResizeObserver(this.#ask);
    this.#observer.observe(pane);
    document.addEventListener("visibilitychange", this.#ask, { signal: this.#closing.signal });
    darkTheme.addEventListener("change", this.#recolour, { signal: this.#closing.signal });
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
    terminal.attachCustomKeyEventHandler((event) => !this.#takesKey(event));
    pane.addEventListener("copy", () => terminal.clearSelection(), {
      signal: this.#closing.signal,
    });
    terminal.open(pane);
  }

  /**
   * Act on a key that is not xterm.js's to send. Return whether this is one.
   * @param {KeyboardEvent} event
   */
  #takesKey(event) {
    const { key, ctrlKey, shiftKey, altKey, metaKey, isComposing } = event;
    if (ctrlKey && key === "\\") {
      this.#listener.left();
      return true;
    }
    if (key === "Enter" && shiftKey && !(ctrlKey || altKey || metaKey || isComposing)) {
      // xterm.js would send a plain Enter. Ctrl+J starts a line in an agent, and is Enter in a shell.
      event.preventDefault();
      if (event.type === "keydown") this.terminal.input("\n");
      return true;
    }
    // With a selection, Ctrl+C is the browser's, and copies.
    return ctrlKey && key === "c" && this.terminal.hasSelection();
  }

  /** A full-screen program has no history here, and scrolls its own text. */
  get #isFullScreen() {
    return this.terminal.buffer.active.type === "alternate" && !this.#hasExited;
  }

  /**
   * A full-screen program gets a notch of the wheel for each row, which xterm.js reports as the
   * program has asked: as the mouse, or as an arrow key.
   * @param {number} rows
   * @param {Touch} touch
   */
  #swipe(rows, { clientX, clientY }) {
    if (!this.#isFullScreen) return this.terminal.scrollLines(rows);
    const notch = {
      clientX,
      clientY,
      deltaY: Math.sign(rows),
      deltaMode: WheelEvent.DOM_DELTA_LINE,
    };
    for (let count = 0; count < Math.abs(rows); count++) {
      this.terminal.element?.dispatchEvent(new WheelEvent("wheel", notch));
    }
  }

  /**
   * xterm.js 6.0 scrolls only by wheel and scrollbar.
   * @param {HTMLElement} pane
   */
  #scrollByTouch(pane) {
    const options = { signal: this.#closing.signal, passive: true };
    let last = 0;
    pane.addEventListener("touchstart", ({ touches }) => (last = touches[0].clientY), options);
    pane.addEventListener(
      "touchmove",
      ({ touches }) => {
        const height = (this.terminal.element?.clientHeight ?? 1) / this.terminal.rows;
        const rows = Math.trunc((last - touches[0].clientY) / height);
        last -= rows * height;
        this.#swipe(rows, touches[0]);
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

  #recolour = () => {
    this.terminal.options.theme = terminalTheme();
    this.#send("c", viewerColours());
  };

  #ask = () => {
    const size = this.#fit.proposeDimensions();
    if (!size?.cols || !size.rows) return;
    if (this.#hasExited) return this.#refit(size);
    const wanted = document.hidden ? "hidden" : `${size.cols} ${size.rows}`;
    if (wanted === this.#asked) return;
    if (document.hidden ? this.#send("h") : this.#send("s", wanted)) this.#asked = wanted;
  };

  /**
   * Once the program has exited the daemon paints no more, so the terminal reflows what it has.
   * @param {{cols: number, rows: number}} size
   */
  #refit({ cols, rows }) {
    this.terminal.options.reflowCursorLine = true;
    this.terminal.resize(cols, rows);
  }

  /** @param {Uint8Array} frame */
  #hear(frame) {
    const kind = String.fromCharCode(frame[0]);
    const payload = frame.subarray(1);
    if (kind === "o") return this.terminal.write(payload, () => this.#written(payload));
    if (kind === "r") return this.#reset(decoder.decode(payload));
    this.#link.close();
    if (kind === "e") return this.#listener.refused(decoder.decode(payload));
    this.terminal.write(NOTHING, () => {
      this.#hasExited = true;
      this.#ask();
    });
  }

  /** @param {string} size Columns and rows. */
  #reset(size) {
    const { terminal } = this;
    const [columns, rows] = size.split(" ").map(Number);
    // Writes are queued, and those before this one were meant for the old size.
    terminal.write(NOTHING, () => (this.#place ??= placeIn(terminal)));
    terminal.write("\x1bc", () => terminal.resize(columns, rows));
  }

  /** @param {Uint8Array} output */
  #written(output) {
    this.#send("a", String(output.length));
    if (this.#place && decoder.decode(output.subarray(-PAINTED.length)) === PAINTED) {
      returnTo(this.terminal, this.#place);
      this.#place = null;
    }
  }

  /** @param {1 | -1} direction */
  page(direction) {
    if (this.#isFullScreen) this.terminal.input(direction < 0 ? "\x1b[5~" : "\x1b[6~");
    else this.terminal.scrollPages(direction);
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
    this.#closing.abort();
    this.#observer.disconnect();
    this.#link.close();
    this.terminal.dispose();
  }
}
