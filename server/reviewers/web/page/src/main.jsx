// The page: a list of everything on the left, and the view that the address names beside it.
//
// `daemon.js` holds the connection and the daemon's latest overview. The views draw from that, and
// send what the person does as calls. The daemon decides what those mean.
/** @import { Overview as All } from "./common/types.js" */
import { render } from "preact";
import { useState } from "preact/hooks";
import {
  canNotify,
  drawAttention,
  notifying,
  reportLooking,
  toggleNotifying,
} from "./overview/attention.js";
import { useCell } from "./common/cell.js";
import { connection, link, overview } from "./common/daemon.js";
import { Recent, followEndings } from "./overview/endings.jsx";
import { takeSecret } from "./common/link.js";
import { Dialog, Message, complain } from "./common/messages.jsx";
import { Overview, stepThroughQueue } from "./overview/overview.jsx";
import { Loading } from "./common/widgets.jsx";
import { Preview } from "./queue/preview.jsx";
import { Recovery } from "./overview/recovery.jsx";
import { href, readRoute, route } from "./common/route.js";
import { startSession } from "./sessions/actions.jsx";
import { Session } from "./sessions/session.jsx";
import { Request } from "./queue/request.jsx";
import { ReviewFile } from "./review/file.jsx";
import { keepHandingOver } from "./review/handover.js";
import { Review } from "./review/listing.jsx";
import { scopeOf } from "./review/scopes.js";

/** @param {{all: All, segments: string[]}} props */
function View({ all, segments }) {
  const [kind, id, name] = segments;
  const scope = scopeOf(segments);
  if (scope) return name ? <ReviewFile {...{ scope, name }} /> : <Review scope={scope} />;
  if (kind === "preview") return <Preview id={id} pending={all.previews} />;
  if (kind === "request") return <Request id={id} pending={all.requests} />;
  if (kind === "session") return <Session name={id} overview={all} />;
  return <Loading error={new Error("This address names nothing.")} />;
}

/** @param {{all: All | null}} props */
function Bar({ all }) {
  const isNotifying = useCell(notifying);
  return (
    <header class="bar">
      <a class="brand" href={href()}>
        <img src="icon.svg" alt="" /> code-preview
      </a>
      {all && canNotify && (
        <button aria-pressed={isNotifying} onClick={() => toggleNotifying().catch(complain)}>
          Notify
        </button>
      )}
      {all && (
        <button onClick={() => startSession(all.workspaces).catch(complain)}>New session</button>
      )}
    </header>
  );
}

function Refusal() {
  return (
    <section class="welcome">
      <h2>This browser has no valid token</h2>
      <p>On the machine where your agents run, this prints an address that has one:</p>
      <pre>code-preview web --print</pre>
    </section>
  );
}

/**
 * The page never reloads by itself, since another program may have taken the daemon's port.
 * @param {{version: string}} props
 */
function Upgrade({ version }) {
  const [loaded] = useState(version);
  return version === loaded ? null : (
    <p class="warning offer">
      <span>The daemon is now {version}, and this page is older.</span>
      <button onClick={() => location.reload()}>Reload</button>
    </p>
  );
}

function Page() {
  const state = useCell(connection);
  const all = useCell(overview);
  const segments = useCell(route);
  const hasView = all && segments.length > 0;
  return (
    <>
      {state === "disconnected" && (
        <p class="banner" role="alert">
          Disconnected from the daemon. Trying again…
        </p>
      )}
      {all && <Upgrade version={all.version} />}
      <div class={`page ${state} ${hasView ? "with-view" : ""}`}>
        <nav aria-label="Overview">
          <Bar all={all} />
          <div class="lists">
            {state === "refused" && <Refusal />}
            {all && <Recovery overview={all} />}
            {all && <Overview overview={all} />}
            {all && <Recent />}
          </div>
        </nav>
        {hasView && (
          <main>
            <View key={href(...segments)} all={all} segments={segments} />
          </main>
        )}
      </div>
      <Message />
      <Dialog />
    </>
  );
}

/** xterm.js and CodeMirror make style elements, which the policy takes only with its nonce. */
function allowOwnStyles() {
  const nonce = /** @type {HTMLElement} */ (document.querySelector("[nonce]")).nonce;
  const create = document.createElement.bind(document);
  document.createElement = (/** @type {string} */ name, /** @type {any} */ options) =>
    Object.assign(create(name, options), name === "style" && { nonce });
}

allowOwnStyles();
takeSecret();
readRoute();
addEventListener("hashchange", () => {
  if (takeSecret()) link.connect();
  readRoute();
});
// Timers are slow in a hidden tab, and another tab may have been given a new token.
for (const event of ["visibilitychange", "storage"]) {
  addEventListener(event, () => connection.value !== "connected" && link.connect());
}
addEventListener("keydown", stepThroughQueue);
drawAttention();
reportLooking();
followEndings();
keepHandingOver();
link.connect();
render(<Page />, document.body);
