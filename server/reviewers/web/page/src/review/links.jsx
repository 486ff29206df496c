// The links between a workspace's scopes.
/** @import { Scope } from "../common/types.js" */
import { useCell } from "../common/cell.js";
import { overview } from "../common/daemon.js";
import { ask } from "../common/messages.jsx";
import { href } from "../common/route.js";
import { Action, VERBATIM } from "../common/widgets.jsx";
import { routeOf } from "./scopes.js";

/** @param {Scope} branch */
async function chooseBase(branch) {
  const body = (
    <label>
      Branch, tag or commit
      <input name="base" defaultValue={branch.base} {...VERBATIM} />
    </label>
  );
  const answer = await ask({
    title: "Review the branch since its merge base with",
    body,
    yes: "Show",
  });
  if (answer) location.hash = href(...routeOf({ ...branch, base: answer.base.trim() }));
}

/** @param {{folder: string, current?: Scope}} props */
export function ScopeLinks({ folder, current }) {
  const unread = useCell(overview)?.unread[folder];
  /** @type {[Scope, string][]} */
  const scopes = [
    [{ kind: "unreviewed", folder }, unread ? `Unread (${unread})` : "Unread"],
    [{ kind: "uncommitted", folder }, "Uncommitted"],
    [{ kind: "branch", folder }, "Branch"],
  ];
  const turn = current?.turn;
  if (turn)
    scopes.unshift([{ kind: "turn", turn }, "Turn"], [{ kind: "from", turn }, "From it on"]);
  return (
    <p class="scopes">
      {scopes.map(([scope, label]) => (
        <a
          key={scope.kind}
          href={href(...routeOf(scope))}
          class={scope.kind === "unreviewed" && unread ? "due" : ""}
          aria-current={scope.kind === current?.kind && "page"}
        >
          {label}
        </a>
      ))}
      {current?.kind === "branch" && <Action run={() => chooseBase(current)}>Base…</Action>}
    </p>
  );
}
