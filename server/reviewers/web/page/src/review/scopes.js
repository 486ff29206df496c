// A review's scope in the page's address, and its list of files.
//
// The address is KIND/SUBJECT, and then a file's name. The subject is a turn or a folder. A colon
// after the kind adds the branch's base, or the time at which the reading of the unreviewed began.
/** @import { Listing, Scope } from "../common/types.js" */
import { useEffect, useRef, useState } from "preact/hooks";
import { useCell } from "../common/cell.js";
import { call, connection, overview } from "../common/daemon.js";

/**
 * @param {string[]} segments
 * @returns {Scope | undefined}
 */
export function scopeOf([head, subject]) {
  const [, kind, detail] = head.match(/^(\w*)(?::(.*))?/) ?? [];
  if (kind === "turn" || kind === "from") return { kind, turn: subject };
  if (kind === "unreviewed") return { kind, folder: subject, began: Number(detail) || undefined };
  if (kind === "uncommitted" || kind === "branch") return { kind, folder: subject, base: detail };
  return undefined;
}

/** @param {Scope} scope */
export function routeOf({ kind, turn, folder, base, began }) {
  const detail = base ?? began;
  return [detail ? `${kind}:${detail}` : kind, turn ?? folder ?? ""];
}

/** It changes whenever any review may have, and is undefined while the daemon is away. */
export function useReviewsVersion() {
  const version = useCell(overview)?.reviews_version;
  return useCell(connection) === "connected" ? version : undefined;
}

/**
 * The scope's files, kept up to date.
 * @param {Scope} asked
 * @param {boolean} looks Whether the daemon is to look at the workspace at first, and whenever the
 *   person comes back to the page.
 */
export function useListing(asked, looks) {
  const [state, setState] = useState(/** @type {{listing?: Listing, error?: Error}} */ ({}));
  const next = useRef({ scope: asked, looks });
  const [returns, setReturns] = useState(0);
  const version = useReviewsVersion();
  useEffect(() => {
    const returned = () => {
      next.current.looks = looks;
      setReturns((count) => count + 1);
    };
    addEventListener("focus", returned);
    return () => removeEventListener("focus", returned);
  }, [looks]);
  // An agent at work can change a review faster than it is listed, so no reply is thrown away.
  const [last, setLast] = useState({ of: "", isBusy: false });
  const wanted = `${version} ${returns}`;
  useEffect(() => {
    if (version === undefined) setLast((it) => (it.of ? { ...it, of: "" } : it));
    if (version === undefined || last.isBusy || last.of === wanted) return;
    setLast({ of: wanted, isBusy: true });
    call("review/files", next.current)
      .then((/** @type {Listing} */ listing) => {
        next.current = { scope: listing.scope, looks: false };
        return setState({ listing });
      })
      .catch((error) => error.code && setState({ error }))
      .finally(() => setLast((it) => ({ ...it, isBusy: false })));
  }, [version, wanted, last]);
  return state;
}
