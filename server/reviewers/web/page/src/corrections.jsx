// The person's corrections and comments on one file.
/** @import { EditorState, Extension } from "@codemirror/state" */
/** @import { Comment, Shown } from "./types.js" */
import { drafts, keepDraft } from "./drafts.js";
import { DiffEditor } from "./editor.js";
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

  /** @param {{shown: Shown, language: Extension, draft: string}} props */
  constructor(props) {
    this.props = props;
    const { text, comments = [] } = drafts.value.get(props.draft) ?? {};
    this.#work = { text, comments };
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

  /** @param {Work} work */
  #keep(work) {
    const { draft, shown } = this.props;
    const isEmpty = work.text === undefined && !work.comments.length;
    keepDraft(draft, isEmpty ? null : { version: 1, path: shown.path, ...work });
  }

  /**
   * A decision has carried the comments, and perhaps the text.
   * @param {Work} work
   * @param {boolean} withText
   */
  delivered(work, withText) {
    const { draft, shown } = this.props;
    const stored = drafts.value.get(draft);
    const isOurs =
      JSON.stringify([stored?.text, stored?.comments]) ===
      JSON.stringify([work.text, work.comments]);
    const text = withText || work.text === shown.old ? undefined : work.text;
    // A different draft is another tab's, unless ours has yet to be saved.
    if (isOurs || (this.#isTouched && (!stored || this.#isUnsaved)))
      this.#keep({ text, comments: [] });
    this.#isTouched = false;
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
