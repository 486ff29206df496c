// One file of a review. Its change is on disk already, and the daemon stores the person's work on it.
/** @import { Extension } from "@codemirror/state" */
/** @import { InReview, Listing, Scope, Shown } from "../common/types.js" */
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { href } from "../common/route.js";
import { Action, FileFacts, Loading, useCall, withLanguage } from "../common/widgets.jsx";
import { Diff } from "../diff/diff.jsx";
import { Explanation } from "../diff/explanation.jsx";
import { choicesFor } from "./decisions.jsx";
import { handOver } from "./handover.js";
import { Progress, places } from "./listing.jsx";
import { Reading } from "./reading.js";
import { routeOf, useListing, useReviewsVersion } from "./scopes.js";

/** @typedef {Shown & {turn: InReview}} File */

/** @param {{scope: Scope, name: string}} props */
export function ReviewFile({ scope, name }) {
  // Work that is still in the browser belongs in what is shown.
  const [isHanded, setHanded] = useState(false);
  const version = useReviewsVersion();
  useEffect(() => {
    if (!isHanded && version !== undefined) handOver().then(() => setHanded(true), console.warn);
  }, [isHanded, version]);
  const address = href(...routeOf(scope));
  useLayoutEffect(
    () => void places.set(address, { ...places.get(address), name }),
    [address, name],
  );
  return isHanded ? <Fetched scope={scope} name={name} /> : <Loading />;
}

/** @param {{scope: Scope, name: string}} props */
function Fetched({ scope, name }) {
  const { value, error } = useCall("review/show", { scope, name }, withLanguage);
  const { listing } = useListing(scope, false);
  const [newer, show] = useState(/** @type {File | null} */ (null));
  if (!value) return <Loading error={error} />;
  const shown = newer ?? /** @type {File} */ (value.shown);
  return (
    <Version key={shown.turn.version} {...{ shown, listing, show }} language={value.language} />
  );
}

/**
 * Follow the marks and the work that other reviewers store. Return the file if it has changed
 * itself: that is not put before the person unasked, as their next key could then keep it unseen.
 * @param {Reading} reading
 */
function useFollowing(reading) {
  const [changed, setChanged] = useState(/** @type {File | null} */ (null));
  const version = useReviewsVersion();
  useEffect(() => {
    if (version === undefined) return;
    reading.follow().then(setChanged, (error) => console.warn("The file is not followed.", error));
  }, [reading, version]);
  return changed;
}

/** @param {{shown: File, language: Extension, listing?: Listing, show(file: File): void}} props */
function Version({ shown, language, listing, show }) {
  const [reading] = useState(() => new Reading(shown, language));
  const changed = useFollowing(reading);
  const { scope, name, folded } = shown.turn;
  const route = routeOf(scope);
  const files = listing?.files.filter((it) => !it.folded || it.name === name) ?? [];
  const showAgain = async () => show(await reading.fetch());
  return (
    <Diff
      corrections={reading}
      title={shown.display_path}
      back={href(...route)}
      facts={<FileFacts shown={shown}>{listing && <Progress listing={listing} />}</FileFacts>}
      among={{
        routes: files.map((each) => [...route, each.name]),
        index: files.findIndex((each) => each.name === name),
      }}
      warnings={[...shown.warnings, ...(folded ? [folded] : [])]}
      choices={choicesFor({ reading, show }, listing?.comments ?? 0)}
    >
      <Explanation shown={shown} />
      {changed && (
        <p class="warning offer">
          <span>This file has changed again.</span>
          <Action run={showAgain}>Show it as it is now</Action>
        </p>
      )}
    </Diff>
  );
}
