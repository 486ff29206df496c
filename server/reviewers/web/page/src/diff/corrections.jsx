// The person's corrections and comments on one file.
/** @import { Extension } from "@codemirror/state" */
/** @import { Draft } from "./drafts.js" */
/** @import { Lines, Place } from "./editor.js" */
/** @import { Question } from "../common/messages.jsx" */
/** @import { Comment, Texts } from "../common/types.js" */
/** @import { Field } from "./writing.jsx" */
import { linesOf } from "./comments.js";
import { drafts, hasWork, keepDraft } from "./drafts.js";
import { DiffEditor } from "./editor.js";
import { discardWritten } from "../overview/endings.jsx";
import { complain } from "../common/messages.jsx";
import { askForText, forgetTyped } from "./writing.jsx";

const SAVE_MILLISECONDS = 300;

/** @typedef {{text?: string, comments: Comment[]}} Work The text is absent if it is untouched. */
/**
 * @typedef {Work & {place?: Place}} Start
 *
 * @typedef {object} Props
 * @property {Texts} shown
 * @property {Extension} language
 * @property {string} draft The key under which the work is kept.
 * @property {Start} [start] Work to begin with that has yet to be kept, as after a merge.
 * @property {Work} [stored] Work to begin with that the daemon keeps.
 * @property {boolean} [isProse] The text is read whole, and its hunks are the person's own.
 */

/**
 * @param {Partial<Work> | undefined} one
 * @param {Work} other
 */
export function isSameWork(one, other) {
  return (
    one?.text === other.text && JSON.stringify(one?.comments) === JSON.stringify(other.comments)
  );
}

/** @param {Texts} shown */
async function digestOf(shown) {
  const bytes = new TextEncoder().encode(JSON.stringify([shown.path, shown.old, shown.new]));
  return btoa(
    String.fromCodePoint(...new Uint8Array(await crypto.subtle.digest("SHA-256", bytes))),
  );
}

/**
 * Owns the person's work on one file, and saves it as a draft while they type. Each change of
 * layout makes a new editor, which starts from what is here.
 */
export class Corrections {
  /** @type {DiffEditor | undefined} */
  editor;
  /** @type {Place | undefined} */
  #last;
  /** @type {string | undefined} */
  #digest;
  #redraw = () => {};
  /** @type {Work} */
  #work;
  // Until the person edits in this tab, the stored draft may be another tab's and is left alone.
  isTouched = false;
  #isUnsaved = false;
  #saving = 0;

  /** @param {Props} props */
  constructor(props) {
    this.props = props;
    const stored = drafts.value.get(props.draft);
    // Corrections to another revision would undo the merge, or repeat it.
    const fits = (stored?.revision ?? 0) === props.shown.revision;
    const { text, comments = [] } =
      props.start ?? props.stored ?? (fits ? stored : undefined) ?? {};
    this.#work = { text, comments };
    this.isTouched = Boolean(props.start && (text !== props.shown.new || comments.length));
    this.#last = props.start?.place;
    digestOf(props.shown)
      .then((digest) => {
        this.#digest = digest;
        if (this.editor) this.save();
        return this.#redraw();
      })
      .catch(complain);
  }

  /**
   * The key of the newest draft that was made to this same diff, in a preview that is over.
   * @param {string[]} open The keys of the previews that are pending.
   */
  earlier(open) {
    const same = [...drafts.value].filter(
      ([key, draft]) =>
        this.#digest && draft.proposal === this.#digest && hasWork(draft) && !open.includes(key),
    );
    return same.toSorted(([, a], [, b]) => (b.time ?? 0) - (a.time ?? 0))[0]?.[0];
  }

  /**
   * Take over an earlier draft. Its text is one edit, which can be undone.
   * @param {string} key
   */
  restore(key) {
    const { editor } = this;
    const draft = drafts.value.get(key);
    if (!editor || !draft) return;
    if (draft.text !== undefined) editor.replace(draft.text);
    this.#setComments([...editor.comments, ...draft.comments]);
    keepDraft(key, null);
  }

  get work() {
    if (this.editor) {
      const { text, comments } = this.editor;
      this.#work = { text: text === this.props.shown.new ? undefined : text, comments };
    }
    return this.#work;
  }

  /**
   * Put an editor into `parent`, and return the function that saves the work and closes it.
   * @param {HTMLElement} parent
   * @param {boolean} sideBySide
   * @param {() => void} redraw
   */
  open(parent, sideBySide, redraw) {
    const { shown, language, isProse } = this.props;
    const { text = shown.new, comments } = this.work;
    const changed = () => {
      clearTimeout(this.#saving);
      this.isTouched = this.#isUnsaved = true;
      this.#saving = window.setTimeout(this.save, SAVE_MILLISECONDS);
      redraw();
    };
    const options = { shown, text, comments, language, sideBySide, changed, last: this.#last };
    const editor = new DiffEditor(parent, {
      ...options,
      isProse,
      comment: (lines) => this.comment(lines).catch(complain),
    });
    this.editor = editor;
    this.#redraw = redraw;
    addEventListener("pagehide", this.save);
    this.save();
    redraw();
    return () => {
      removeEventListener("pagehide", this.save);
      this.#work = this.work;
      this.#last = editor.place;
      this.editor = undefined;
      this.save();
      editor.destroy();
    };
  }

  save = () => {
    clearTimeout(this.#saving);
    if (this.isTouched) this.keep(this.work);
    this.#isUnsaved = false;
  };

  /** @param {Work & Pick<Draft, "accepted" | "sent" | "typed">} work */
  keep(work) {
    const { draft, shown } = this.props;
    const about = { path: shown.path, revision: shown.revision, proposal: this.#digest };
    keepDraft(draft, { version: 1, ...about, typed: drafts.value.get(draft)?.typed, ...work });
  }

  /**
   * Reduce the draft to what a decision has not carried, or what has yet to be written.
   * @param {Work} work
   * @param {boolean} withText Whether it carried the text, as well as the comments.
   */
  delivered(work, withText, isWrittenLater = false) {
    const { draft, shown } = this.props;
    const stored = drafts.value.get(draft);
    const { text } = this.work;
    const isVoid = work.text === shown.old;
    // What was typed while the decision was on its way did not go with it.
    const hasNewerText = text !== work.text;
    /** @type {Work & {accepted?: boolean}} */
    let rest = { text: withText || isVoid ? undefined : text, comments: [] };
    if (hasNewerText) rest = { text, comments: [] };
    else if (isWrittenLater && !isVoid) rest = { ...work, accepted: true };
    // A different draft is another tab's, unless ours has yet to be saved.
    const isUnsaved = this.isTouched && (!stored || this.#isUnsaved);
    if (isSameWork(stored, work) || isUnsaved || hasNewerText)
      this.keep({ ...rest, typed: undefined });
    this.isTouched = false;
    // The write may have been reported before the decision's reply.
    discardWritten();
  }

  /**
   * Note that an accept of this work got no reply. The preview's ending will tell if it arrived.
   * @param {Work} work
   */
  unanswered(work) {
    if (!this.isTouched && !isSameWork(drafts.value.get(this.props.draft), work)) return;
    if (!isSameWork(this.work, work)) return;
    this.keep({ ...work, sent: true });
    this.isTouched = false;
  }

  /**
   * Ask for a text. What is typed is kept until this file is decided.
   * @param {Field} field
   * @param {Question} question
   */
  ask(field, question) {
    const { draft, shown } = this.props;
    return askForText(draft, { path: shown.path, revision: shown.revision }, field, question);
  }

  /** @param {Comment[]} comments */
  #setComments(comments) {
    if (this.editor) this.editor.comments = comments;
    this.isTouched = true;
    this.save();
  }

  /**
   * Write a comment on these lines, or edit the one that they have.
   * @param {Lines} lines
   */
  async comment(lines) {
    const { editor } = this;
    if (!editor) return;
    /** @param {Comment} it */
    const covers = (it) =>
      it.old_line === lines.old_line &&
      (it.old_line || (it.line <= lines.line && lines.end_line <= it.end_line));
    // A card names its own comment, since edits can bring two onto one line.
    const named = editor.comments.find((it) => JSON.stringify(it) === JSON.stringify(lines));
    const old = named ?? editor.comments.find(covers);
    const on = old ?? lines;
    // The quote names it, since the line's number may have changed by the next try.
    const name = `comment on ${on.quote}`;
    const label = old ? "Comment (empty it to remove it)" : "Comment";
    const question = { title: `Comment on ${linesOf(on)}`, yes: "Save" };
    const answer = await this.ask({ name, label, text: old?.text }, question);
    if (!answer || editor !== this.editor) return;
    // The daemon's copy may have replaced the comment meanwhile.
    const others = editor.comments.filter((it) => it !== old && !(it.id && it.id === old?.id));
    const text = answer.text.trim();
    const id = old?.id ?? crypto.randomUUID();
    this.#setComments(text ? [...others, { ...on, id, text }] : others);
    forgetTyped(this.props.draft, name);
  }
}
