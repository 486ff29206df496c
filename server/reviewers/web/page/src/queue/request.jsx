// A pending request: a command, a plan or a question. The daemon words it, and says what it offers.
//
// Only a press of its own button approves one. No key does, and no decision leads to one, so nothing
// that was meant for a preview or for another request can land here.
/** @import { Extension } from "@codemirror/state" */
/** @import { ComponentChildren } from "preact" */
/** @import { Act, Request as Shown } from "../common/types.js" */
/** @import { Choice } from "../diff/diff.jsx" */
/** @import { Work } from "../diff/corrections.jsx" */
import { useEffect, useMemo, useState } from "preact/hooks";
import { useArmed, useKeys } from "../common/keys.js";
import { cancelQuestion, say } from "../common/messages.jsx";
import { href, moveOn } from "../common/route.js";
import { Action, Header, Loading } from "../common/widgets.jsx";
import { counted, plain } from "../common/words.js";
import { Corrections } from "../diff/corrections.jsx";
import { Diff } from "../diff/diff.jsx";
import { keepDraft } from "../diff/drafts.js";
import { languageOf } from "../diff/layouts.js";
import { REASON, askForText } from "../diff/writing.jsx";
import { useDeciding } from "./deciding.js";
import { Questions, answersTo } from "./questions.jsx";

/** @type {Partial<Record<Act, Choice["look"]>>} */
const LOOKS = { approve: "solid", answer: "solid", refuse: "danger" };
// Taking these keys also keeps them from pressing a button that has the focus.
const decline = () => say("That key is for previews. A request takes only its own buttons.");
const PREVIEW_KEYS = { "Control+Enter": decline, "Control+Shift+Enter": decline };

/** @typedef {{request: Shown, choices: Choice[]}} Props */

/** @param {Shown} request */
const titleOf = ({ short_owner: owner, title }) => `${owner} ${title}`;

/**
 * One choice for each act that the request offers, refusing first as in every other view.
 * @param {Shown} request
 * @param {ReturnType<typeof useDeciding>} decide
 * @returns {Choice[]}
 */
function choicesOf(request, decide) {
  const key = href("request", request.id);
  /** @type {(act: Act, label: string, work: Work) => Promise<boolean>} Whether it was decided. */
  async function run(act, label, work) {
    const question = { title: `${label}?`, yes: label, danger: true };
    const about = { path: `the ${request.kind}` };
    const answer = act === "refuse" ? await askForText(key, about, REASON, question) : { text: "" };
    if (!answer) return false;
    const answers = act === "answer" ? answersTo(request) : [];
    await decide("request/decide", { act, ...work, answers, reason: answer.text.trim() || null });
    // Handing back carries nothing, so what was written stays to be copied.
    if (act !== "hand_back") keepDraft(key, null);
    const terminal = act === "hand_back" && request.session ? ["session", request.session] : [];
    if (location.hash === key) moveOn(...terminal);
    return act !== "hand_back";
  }
  return request.acts
    .toSorted((a, b) => Number(b.act === "refuse") - Number(a.act === "refuse"))
    .map(({ act, label }) => ({
      label: act === "refuse" ? `${plain(label)}…` : plain(label),
      look: LOOKS[act],
      run: (work) => run(act, label, work),
    }));
}

/** @param {{id: string, pending: Shown[]}} props */
export function Request({ id, pending }) {
  // A request never changes, and stays on show while its decision is on the way.
  const [request] = useState(() => pending.find((each) => each.id === id));
  const decide = useDeciding("request", id, pending);
  if (!request) return <Loading />;
  const props = { request, choices: choicesOf(request, decide) };
  if (request.kind === "plan" && request.acts.length > 0) return <Plan {...props} />;
  return (
    <Sheet {...props}>
      {request.questions.length > 0 ? <Questions request={request} /> : <Whole request={request} />}
    </Sheet>
  );
}

/** @param {{request: Shown}} props */
function Facts({ request: { owner, session } }) {
  return (
    <>
      <span>{plain(owner)}</span>
      {session && (
        <a class="button" href={href("session", session)}>
          Go to its terminal
        </a>
      )}
    </>
  );
}

/**
 * The text, wrapped and never cut. Its lines are counted, as a long one goes on below the screen.
 * @param {{request: Shown}} props
 */
function Whole({ request: { text } }) {
  const lines = text.replace(/\n$/, "").split("\n").length;
  return (
    <>
      {lines > 1 && <small>{counted(lines, "line")}</small>}
      {text && <pre class="command">{text}</pre>}
    </>
  );
}

/**
 * The buttons scroll with the text and come after it, so a command's end is passed on the way.
 * @param {Props & {children: ComponentChildren}} props
 */
function Sheet({ request, choices, children }) {
  const isArmed = useArmed();
  useKeys(PREVIEW_KEYS);
  useEffect(() => cancelQuestion, []);
  return (
    <article class="view">
      <Header back={href()} title={titleOf(request)}>
        <Facts request={request} />
      </Header>
      {request.warnings.length > 0 && <p class="warning">{plain(request.warnings.join("; "))}</p>}
      <div class="sheet">
        {children}
        <dl>
          {request.details.flatMap(({ label, text }) => [
            <dt key={label}>{label}</dt>,
            <dd key={`${label} text`}>{text}</dd>,
          ])}
        </dl>
        <footer class="buttons">
          {choices.map(({ label, look, run }) => (
            <Action key={label} class={look} disabled={!isArmed} run={() => run({ comments: [] })}>
              {label}
            </Action>
          ))}
        </footer>
      </div>
    </article>
  );
}

/**
 * A plan is its Markdown source, highlighted. The person's corrections show as a diff against it.
 * @param {Props} props
 */
function Plan({ request, choices }) {
  const [language, setLanguage] = useState(/** @type {Extension | null} */ (null));
  useEffect(() => void languageOf("plan.md").then(setLanguage), []);
  const corrections = useMemo(() => {
    const text = request.text.replace(/\n?$/, "\n");
    const shown = { path: "the plan", old: text, new: text, revision: 0 };
    const draft = href("request", request.id);
    return language && new Corrections({ shown, language, draft, isProse: true });
  }, [request, language]);
  if (!corrections) return <Loading />;
  /** @type {(choice: Choice) => Choice} */
  const delivering = (choice) => ({
    ...choice,
    run: async (work) => (await choice.run(work)) && corrections.delivered(work, true),
  });
  return (
    <Diff
      corrections={corrections}
      title={titleOf(request)}
      back={href()}
      facts={<Facts request={request} />}
      warnings={request.warnings}
      choices={choices.map(delivering)}
      keys={PREVIEW_KEYS}
    >
      {request.details.map(({ label, text }) => (
        <p key={label} class="note">
          {label}: {text}
        </p>
      ))}
    </Diff>
  );
}
