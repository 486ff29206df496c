// A pending preview.
/** @import { Extension } from "@codemirror/state" */
/** @import { Merged, Pending, Shown } from "../common/types.js" */
/** @import { Start } from "../diff/corrections.jsx" */
import { useMemo, useState } from "preact/hooks";
import { href } from "../common/route.js";
import { FileFacts, Loading, useCall, withLanguage } from "../common/widgets.jsx";
import { plain } from "../common/words.js";
import { Corrections } from "../diff/corrections.jsx";
import { Diff } from "../diff/diff.jsx";
import { drafts } from "../diff/drafts.js";
import { Explanation } from "../diff/explanation.jsx";
import { accept, reject, withTheRest } from "./accepting.jsx";
import { useDeciding } from "./deciding.js";

/** @param {{others: Pending[]}} props */
function Patch({ others }) {
  return (
    <p class="note">
      One patch. What you accept is written once all its files are decided.
      {others.length > 0 && " Also waiting:"}
      {others.map(({ id, display_path: name }) => (
        <a key={id} class="path" href={href("preview", id)}>
          {plain(name)}
        </a>
      ))}
    </p>
  );
}

/** @param {{id: string, pending: Pending[]}} props */
export function Preview({ id, pending }) {
  // Stored corrections are shown over the revision that they were made to.
  const [revision] = useState(() => drafts.value.get(href("preview", id))?.revision ?? 0);
  const { value, error } = useCall("preview/show", { id, revision }, withLanguage);
  const [merged, setMerged] = useState(/** @type {(Merged & Start) | undefined} */ (undefined));
  const decide = useDeciding("preview", id, pending);
  if (!value) return <Loading error={error} />;
  const shown = merged?.shown ?? value.shown;
  const props = { shown, language: value.language, start: merged, pending, decide, setMerged };
  return <Revision key={shown.revision} {...props} />;
}

/**
 * @typedef {object} Props
 * @property {Shown} shown
 * @property {Extension} language
 * @property {Start} [start]
 * @property {Pending[]} pending
 * @property {ReturnType<typeof useDeciding>} decide
 * @property {(merged: Merged & Start) => void} setMerged
 */

/** @param {Props} props */
function Revision({ shown, language, start, pending, decide, setMerged }) {
  const { id, patch } = shown;
  const corrections = useMemo(
    () => new Corrections({ shown, language, draft: href("preview", id), start }),
    [shown, language, id, start],
  );
  const [conflicts, setConflicts] = useState(/** @type {string[]} */ ([]));

  const view = { shown, corrections, decide, setMerged, setConflicts };
  const others = pending.filter((it) => it.id !== id);
  return (
    <Diff
      corrections={corrections}
      title={shown.display_path}
      back={href()}
      facts={<FileFacts shown={shown} />}
      among={{
        routes: pending.map((preview) => ["preview", preview.id]),
        index: pending.findIndex((preview) => preview.id === id),
      }}
      warnings={[...conflicts, ...shown.warnings]}
      choices={[
        { label: "Reject…", key: "r", look: "danger", run: (work) => reject(view, work) },
        {
          label: "Accept",
          key: "Control+Enter",
          look: "solid",
          run: (work) => accept(view, work, {}),
        },
        {
          label: "Accept the rest",
          key: "Control+Shift+Enter",
          run: (work) => accept(view, work, withTheRest(others)),
        },
      ]}
    >
      <Explanation shown={shown} />
      {patch && <Patch others={others.filter((it) => it.patch === patch)} />}
    </Diff>
  );
}
