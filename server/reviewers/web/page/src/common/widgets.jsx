// Small pieces that several views use.
/** @import { ComponentChildren } from "preact" */
/** @import { Resumable, Session, Shown, Status } from "./types.js" */
import { useLayoutEffect, useState } from "preact/hooks";
import { useCell } from "./cell.js";
import { call, connection } from "./daemon.js";
import { languageOf } from "../diff/layouts.js";
import { complain } from "./messages.jsx";
import { href } from "./route.js";
import { plain } from "./words.js";

// A title that is longer than this, such as a prompt, shows two lines until it is opened.
const LONG_TITLE = 60;
// The exit code of a program that Ctrl+C ended.
const INTERRUPTED = 130;
/** For a field whose text a phone must not correct. */
export const VERBATIM = /** @type {const} */ ({
  autocapitalize: "none",
  autocorrect: "off",
  spellcheck: false,
});

/** @param {{back: string, title: string, isPath?: boolean, children: ComponentChildren}} props */
export function Header({ back, title, isPath, children }) {
  const heading = <h1 class={isPath ? "path" : ""}>{plain(title)}</h1>;
  return (
    <header>
      <a class="back" href={back} aria-label="Back">
        ‹
      </a>
      {isPath || title.length <= LONG_TITLE ? (
        heading
      ) : (
        <details>
          <summary>{heading}</summary>
        </details>
      )}
      <div class="facts">{children}</div>
    </header>
  );
}

/**
 * A button for something that takes a while. It cannot be pressed again meanwhile, and a failure is
 * shown as a message.
 * @param {{run(): Promise<unknown>, class?: string, title?: string, disabled?: boolean, children: ComponentChildren}} props
 */
export function Action({ run, disabled, children, ...rest }) {
  const [isBusy, setBusy] = useState(false);
  function press() {
    if (isBusy || disabled) return;
    setBusy(true);
    run()
      .catch(complain)
      .finally(() => setBusy(false));
  }
  return (
    <button {...rest} aria-disabled={isBusy || disabled} onClick={press}>
      {children}
    </button>
  );
}

/** @param {{added?: number, removed?: number}} props */
export function Counts({ added, removed }) {
  return added === undefined ? null : (
    <span class="counts">
      <ins>+{added}</ins> <del>−{removed}</del>
    </span>
  );
}

/** @param {{status: Status}} props */
export function StatusTag({ status }) {
  return <span class={`tag ${status}`}>{status}</span>;
}

/** @param {{shown: Shown, children?: ComponentChildren}} props */
export function FileFacts({ shown, children }) {
  return (
    <>
      <StatusTag status={shown.status} />
      <span class="owner" title={plain(shown.path)}>
        {plain(shown.owner)}
      </span>
      {children}
    </>
  );
}

/**
 * A session's state. One that has exited is told apart by why it did.
 * @param {Session | Resumable} session
 */
export function stateOf(session) {
  if (session.state !== "exited") return session.state;
  const { exit_code: code, killed } = session;
  if (killed || code === INTERRUPTED) return "ended";
  return code ? "failed" : "finished";
}

/** @param {{session: Session | Resumable}} props */
export function StateTag({ session }) {
  const state = stateOf(session);
  const words = state === "failed" && "pid" in session ? `failed (${session.exit_code})` : state;
  return <span class={`tag ${state}`}>{words}</span>;
}

/**
 * A list's link to a view.
 * @param {{to: string[], accent?: string, children: ComponentChildren}} props
 */
export function RowLink({ to, accent, children }) {
  const isCurrent = `${location.hash}/`.startsWith(`${href(...to)}/`);
  return (
    <a href={href(...to)} class={accent} aria-current={isCurrent && "page"}>
      {children}
    </a>
  );
}

/**
 * The result of a call, which is made again when `version` changes or if a disconnect spoiled it.
 * @template T
 * @param {string} method
 * @param {object} params
 * @param {(result: any) => Promise<T>} prepare It must be the same function each time.
 * @returns {{value?: T, error?: Error}}
 */
export function useCall(method, params, prepare, version = "") {
  const isConnected = useCell(connection) === "connected";
  const wanted = JSON.stringify([params, version]);
  const [state, setState] = useState(/** @type {{value?: T, error?: Error, of?: string}} */ ({}));
  const isDue = isConnected && !(state.value && state.of === wanted);
  useLayoutEffect(() => {
    let isCurrent = true;
    if (isDue) {
      call(method, JSON.parse(wanted)[0])
        .then(prepare)
        .then((value) => isCurrent && setState({ value, of: wanted }))
        .catch((error) => isCurrent && setState({ error }));
    }
    return () => void (isCurrent = false);
  }, [method, wanted, prepare, isDue]);
  return state;
}

/** @param {Shown} shown */
export async function withLanguage(shown) {
  return { shown, language: await languageOf(shown.path) };
}

/** @param {{error?: Error}} props */
export function Loading({ error }) {
  return (
    <p class="empty">
      {error ? plain(error.message) : "Loading…"} {error && <a href="#/">Back</a>}
    </p>
  );
}
