// A workspace's turns in the overview, each with the undos that were made in it.
/** @import { Turn, Undo } from "../common/types.js" */
import { useState } from "preact/hooks";
import { call } from "../common/daemon.js";
import { complain } from "../common/messages.jsx";
import { undoAll } from "../review/undoing.jsx";
import { Counts, RowLink } from "../common/widgets.jsx";
import { counted, plain, when } from "../common/words.js";

const FIRST_TURNS = 3;
const FIRST_UNDOS = 2;

/** @param {Undo} undo */
async function takeBack({ id }) {
  await undoAll(await call("review/files", { turn: id }));
}

/** @param {{undos: Undo[]}} props */
function Undos({ undos }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? undos : undos.slice(0, FIRST_UNDOS);
  return undos.length === 0 ? null : (
    <ul class="undos" aria-label="Undos">
      {shown.map((undo) => (
        <li key={undo.id}>
          <RowLink to={["turn", undo.id]}>
            <small>
              {plain(undo.text)} · {when(undo.ended)}
            </small>
          </RowLink>
          {undo.taken_back ? (
            <span class="tag">taken back</span>
          ) : (
            <button onClick={() => takeBack(undo).catch(complain)}>Take back…</button>
          )}
        </li>
      ))}
      {shown.length < undos.length && (
        <li class="more">
          <button onClick={() => setShowsAll(true)}>
            Show {counted(undos.length - shown.length, "older undo")}
          </button>
        </li>
      )}
    </ul>
  );
}

/** @param {{turn: Turn, undos: Undo[]}} props */
function TurnRow({ turn, undos }) {
  return (
    <li>
      <RowLink to={["turn", turn.id]}>
        <span class="prompt">{plain(turn.prompt || "A turn")}</span>
        {turn.unreviewed > 0 && <span class="tag working">{turn.unreviewed} unreviewed</span>}
        {turn.problem && <span class="tag">unrecorded</span>}
        <small>
          {plain(turn.owner)} · {when(turn.ended)} · {counted(turn.files, "file")}{" "}
          <Counts {...turn} />
        </small>
      </RowLink>
      <Undos undos={undos.filter((undo) => undo.turn === turn.id)} />
    </li>
  );
}

/** @param {{folder: string, turns: Turn[], undos: Undo[], isRecording: boolean}} props */
export function History({ folder, turns, undos, isRecording }) {
  // The overview has only the newest turns. The rest are fetched when they are asked for.
  const [older, setOlder] = useState(/** @type {Turn[] | null} */ (null));
  const known = new Set(turns.map((turn) => turn.id));
  const rest = older?.filter((it) => it.workspace === folder && !it.undoes && !known.has(it.id));
  const shown = rest ? [...turns, ...rest] : turns.slice(0, FIRST_TURNS);
  // These are of turns that are not on show. Once all turns are, theirs have been pruned.
  const apart = undos.filter((undo) => !shown.some((turn) => turn.id === undo.turn));
  const hasMore = shown.length < turns.length;
  const showAll = async () => setOlder((await call("turn/list", {})).turns);
  return (
    <>
      <h3>Turns</h3>
      <ul class="rows" aria-label="Turns">
        {shown.map((turn) => (
          <TurnRow key={turn.id} turn={turn} undos={undos} />
        ))}
        {!hasMore && apart.length > 0 && (
          <li>
            <small class="caption">In turns that are no longer kept</small>
            <Undos undos={apart} />
          </li>
        )}
      </ul>
      <p class="more">
        {isRecording && (
          <button onClick={() => call("turn/list", { folder }).catch(complain)}>
            Show the open turn so far
          </button>
        )}
        {hasMore && <button onClick={() => showAll().catch(complain)}>Show older turns</button>}
      </p>
    </>
  );
}
