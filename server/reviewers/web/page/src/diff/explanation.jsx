// Why an edit is proposed: a line for the prompt and one for the model, which unfold to the whole.
/** @import { Passage, Shown } from "../common/types.js" */
import { useEffect, useState } from "preact/hooks";
import { useCell } from "../common/cell.js";
import { call, overview } from "../common/daemon.js";
import { plain } from "../common/words.js";

/** @param {string} text */
function plainLines(text) {
  return text.replace(/[^\n\t]+/g, plain);
}

/** @param {{shown: Shown}} props */
export function Explanation({ shown }) {
  const { id } = shown;
  const [fetched, setFetched] = useState(/** @type {Passage[] | null} */ (null));
  const passages = fetched ?? shown.explanation;
  // The model's text may be found after the preview has opened.
  const known = useCell(overview)?.previews.find((preview) => preview.id === id)?.passages ?? 0;
  const isBehind = known > passages.length;
  useEffect(() => {
    if (!isBehind) return;
    call("preview/show", { id }).then(
      (latest) => setFetched(latest.explanation),
      (error) => console.warn("The diff is shown without the model's text.", error),
    );
  }, [id, isBehind]);
  if (passages.length === 0) return null;
  return (
    <details class="explanation">
      <summary title="Show or hide the whole text">
        {passages.map(({ label, brief }) => (
          <span key={label}>
            <b>{label}:</b> {plain(brief)}
          </span>
        ))}
      </summary>
      <dl>
        {passages.flatMap(({ label, text }) => [
          <dt key={label}>{label}</dt>,
          <dd key={`${label} text`}>{plainLines(text)}</dd>,
        ])}
      </dl>
    </details>
  );
}
