// The person's corrections and comments on one file.
/** @import { EditorState, Extension } from "@codemirror/state" */
/** @import { Comment, Shown } from "./types.js" */
import { drafts, keepDraft } from "./drafts.js";
import { DiffEditor } from "./editor.js";
import { discardWritten } from "./endings.jsx";
import { TextField, ask, typedText } from "./messages.jsx";

const SAVE_MILLISECONDS = 300;

/** @typedef {{text?: string, comments: Comment[]}} Work The text is absent if it is untouched. */

/**
 * Owns the person's work on one file, and saves it as a draft while they type. Each change of
 * layout makes a new editor, which starts from what is here.
 */
export class Corrections {
  /** @type {DiffEditor | undefined} */
  editor;
  /** @type {EditorState | undefined} */
  #last;
  /** @type {Work} */
  #work;
  // Until the person edits in this tab, the stored draft may be another tab's and is left alone.
  #isTouched = false;
  #isUnsaved = false;
  #saving = 0;

  /** @param {{shown: Shown, language: Extension, draft: string, start?: Work}} props */
  constructor(props) {
    this.props = props;
    const stored = drafts.value.get(props.draft);
    // Corrections to another revision would undo the merge, or repeat it.
    const fits = (stored?.revision ?? 0) === props.shown.revision;
    const { text, comments = [] } = props.start ?? (fits ? stored : undefined) ?? {};
    this.#work = { text, comments };
    this.#isTouched = Boolean(props.start && (text !== props.shown.new || comments.length));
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
    const { shown, language } = this.props;
    const { text = shown.new, comments } = this.work;
    const changed = () => {
      clearTimeout(this.#saving);
      this.#isTouched = this.#isUnsaved = true;
      this.#saving = window.setTimeout(this.#save, SAVE_MILLISECONDS);
      redraw();
    };
    const options = { shown, text, comments, language, sideBySide, changed, last: this.#last };
    const editor = new DiffEditor(parent, { ...options, comment: (...at) => this.comment(at) });
    this.editor = editor;
    addEventListener("pagehide", this.#save);
    this.#save();
    redraw();
    return () => {
      removeEventListener("pagehide", this.#save);
      // A comment or a reason that is half written when the file closes is kept as a comment.
      const [line] = editor.selectedLines;
      const typed = typedText();
      const quote = editor.quote(line, line);
      if (typed)
        this.#setComments([...editor.comments, { line, end_line: line, text: typed, quote }]);
      this.#work = this.work;
      this.#last = editor.view.state;
      this.editor = undefined;
      this.#save();
      editor.destroy();
    };
  }

  #save = () => {
    clearTimeout(this.#saving);
    if (this.#isTouched) this.#keep(this.work);
    this.#isUnsaved = false;
  };

  /** @param {Work & {accepted?: boolean}} work */
  #keep(work) {
    const { draft, shown } = this.props;
    const isEmpty = work.text === undefined && !work.comments.length;
    keepDraft(
      draft,
      isEmpty ? null : { version: 1, path: shown.path, revision: shown.revision, ...work },
    );
  }

  /**
   * Reduce the draft to what a decision has not carried, or what has yet to be written.
   * @param {Work} work
   * @param {boolean} withText Whether it carried the text, as well as the comments.
   */
  delivered(work, withText, isWrittenLater = false) {
    const { draft, shown } = this.props;
    const stored = drafts.value.get(draft);
    const isOurs =
      JSON.stringify([stored?.text, stored?.comments]) ===
      JSON.stringify([work.text, work.comments]);
    const isVoid = work.text === shown.old;
    const rest =
      isWrittenLater && !isVoid
        ? { ...work, accepted: true }
        : { text: withText || isVoid ? undefined : work.text, comments: [] };
    // A different draft is another tab's, unless ours has yet to be saved.
    if (isOurs || (this.#isTouched && (!stored || this.#isUnsaved))) this.#keep(rest);
    this.#isTouched = false;
    // The write may have been reported before the decision's reply.
    discardWritten();
  }

  /** @param {Comment[]} comments */
  #setComments(comments) {
    if (this.editor) this.editor.comments = comments;
    this.#isTouched = true;
    this.#save();
  }

  /** @param {number[]} lines */
  async comment([first, last]) {
    const { editor } = this;
    if (!editor) return;
    const old = editor.comments.find((it) => it.line <= first && last <= it.end_line);
    const [line, end] = old ? [old.line, old.end_line] : [first, last];
    const quote = editor.quote(line, end);
    const answer = await ask({
      title: `Comment on ${end > line ? `lines ${line}–${end}` : `line ${line}`}`,
      body: <TextField label={old ? "Comment (empty it to remove it)" : "Comment"} {...old} />,
      yes: "Save",
    });
    if (!answer || editor !== this.editor) return;
    const others = editor.comments.filter((it) => it.line !== line || it.end_line !== end);
    const text = answer.text.trim();
    this.#setComments(text ? [...others, { line, end_line: end, text, quote }] : others);
  }
}
