// Says what waits for the person: in the tab's title and, if they want, in notifications.
/** @import { Overview } from "../common/types.js" */
import { Cell } from "../common/cell.js";
import { call, connection, overview } from "../common/daemon.js";
import { say } from "../common/messages.jsx";
import { href, route } from "../common/route.js";
import { plain } from "../common/words.js";

export const canNotify = "Notification" in window;
export const notifying = new Cell(
  canNotify && Notification.permission === "granted" && localStorage.getItem("notify") === "true",
);

export async function toggleNotifying() {
  const isOn = !notifying.value && (await Notification.requestPermission()) === "granted";
  if (!isOn && !notifying.value) say("The browser does not allow notifications here.", true);
  localStorage.setItem("notify", String(isOn));
  notifying.set(isOn);
}

/**
 * Describe each thing that waits, by the address of its view. A session that waits for a preview
 * or a request is left out, as that is listed.
 * @param {Overview} all
 */
function waiting({ previews, requests, sessions }) {
  const found = new Map();
  for (const { id, owner, display_path: path } of previews) {
    found.set(href("preview", id), `${owner} proposes ${path}`);
  }
  for (const { id, owner, title } of requests) found.set(href("request", id), `${owner} ${title}`);
  for (const { name, state, previews: own } of sessions) {
    const isListed = own.length > 0 || requests.some(({ session }) => session === name);
    if (state === "waiting" && !isListed) found.set(href("session", name), `${name} needs you`);
  }
  return found;
}

/** Keep the daemon informed of the preview, request or session that the person is looking at. */
export function reportLooking() {
  let reported = "";
  function update() {
    const [kind, id] = route.value;
    const focused = document.hasFocus();
    const now = {
      id: focused && ["preview", "request"].includes(kind) ? id : null,
      session: focused && kind === "session" ? id : null,
    };
    const key = connection.value === "connected" ? JSON.stringify(now) : "";
    if (key && key !== reported) call("looking", now).catch(console.warn);
    reported = key;
  }
  for (const cell of [route, connection]) cell.follow(update);
  for (const event of ["focus", "blur"]) addEventListener(event, update);
}

export function drawAttention() {
  /** @type {Map<string, string> | undefined} */
  let known;
  function update() {
    const now = overview.value ? waiting(overview.value) : undefined;
    const badge = connection.value === "disconnected" ? "disconnected" : now?.size;
    document.title = badge ? `(${badge}) code-preview` : "code-preview";
    const [view, words] = [...(now ?? [])].find(([each]) => known && !known.has(each)) ?? [];
    known = now;
    if (!view || !notifying.value || document.hasFocus()) return;
    new Notification("code-preview", { body: plain(words), tag: view }).onclick = () => {
      location.hash = view;
      focus();
    };
  }
  connection.follow(update);
}
