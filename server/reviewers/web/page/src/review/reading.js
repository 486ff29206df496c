// One version of a review's file in the editor: its read marks, and the work that the daemon stores.
/** @import { Extension } from "@codemirror/state" */
/** @import { Lines } from "../common/types.js" */
/** @import { Work } from "../diff/corrections.jsx" */
/** @import { File } from "./file.jsx" */
import { call } from "../common/daemon.js";
import { href } from "../common/route.js";
import { Corrections, isSameWork } from "../diff/corrections.jsx";
import { drafts, keepDraft } from "../diff/drafts.js";
import { handOver } from "./handover.js";
import { marks, rangesOf, setMarks } from "./marks.js";

// How many pixels of one screen stay in view on the next.
const MARGIN = 40;

/** The corrections to one version of a review's file, and which of its hunks are unread. */
export class Reading extends Corrections {
  /** The ids of all comments that have been in the editor. Those that have left it are removed. */
  #known = new Set();
  // It counts the person's changes, so that a reply from before the last one is not taken over.
  #saves = 0;
  #isFirst = true;

  /**
   * @param {File} shown
   * @param {Extension} language
   */
  constructor(shown, language) {
    const { text, comments } = shown.turn;
    const draft = href("review", shown.path);
    super({ shown, language: [language, marks], draft, stored: { text, comments } });
    this.file = shown.turn;
    // The id of the reply whose stored text the editor started from, or last took over.
    this.shownId = shown.id;
    for (const { id } of comments) this.#known.add(id);
  }

  /** @type {Corrections["open"]} */
  open(parent, sideBySide, redraw) {
    const close = super.open(parent, sideBySide, redraw);
    this.#mark();
    if (this.#isFirst) this.goToUnread(0);
    this.#isFirst = false;
    return close;
  }

  /** @param {Work} work */
  keep({ text, comments }) {
    const { draft, shown } = this.props;
    const { scope, name, version } = this.file;
    for (const { id } of comments) this.#known.add(id);
    const removed = [...this.#known].filter((id) => !comments.some((it) => it.id === id));
    const { typed } = drafts.value.get(draft) ?? {};
    const file = { scope, name, version, removed, shown_id: this.shownId };
    this.#saves++;
    this.isTouched = false;
    keepDraft(draft, { version: 1, path: shown.path, text, comments, typed, file });
  }

  /** Wait until the daemon has all the work so far. */
  store() {
    this.save();
    return handOver();
  }

  /** @returns {Promise<File>} The file as the daemon has it now. */
  async fetch() {
    const { scope, name } = this.file;
    await this.store();
    return call("review/show", { scope, name });
  }

  /** Take over the daemon's marks and stored work. Return the file if it has a new version. */
  async follow() {
    const { scope, name } = this.file;
    await handOver();
    const saves = this.#saves;
    /** @type {File} */
    const latest = await call("review/show", { scope, name });
    if (latest.turn.version !== this.file.version) return latest;
    this.file = latest.turn;
    const { text, comments } = latest.turn;
    const isSettled =
      saves === this.#saves && !this.isTouched && !drafts.value.get(this.props.draft)?.file;
    if (this.editor && isSettled) this.shownId = latest.id;
    if (this.editor && isSettled && !isSameWork(this.work, { text, comments })) {
      this.editor.replace(text ?? latest.new);
      this.editor.comments = comments;
      this.#known = new Set(comments.map(({ id }) => id));
      this.isTouched = false;
    }
    this.#mark();
    return null;
  }

  /** @param {number} index */
  isUnread(index) {
    return this.file.hunks[index].unread.length > 0;
  }

  /** @param {Lines[]} runs */
  #ranges(runs) {
    return this.editor ? rangesOf(runs, this.props.shown.new, this.editor.view.state.doc) : [];
  }

  #mark() {
    const { hunks } = this.file;
    const all = this.#ranges(hunks.map((hunk) => hunk.new));
    const unread = this.#ranges(hunks.flatMap((hunk) => hunk.unread));
    this.editor?.view.dispatch({ effects: setMarks.of({ all, unread }) });
  }

  hunkAtCursor() {
    const head = this.editor?.view.state.selection.main.head ?? 0;
    const index = this.#ranges(this.file.hunks.map((hunk) => hunk.new)).findIndex(
      ({ from, to }) => head === from || (from < head && head < to),
    );
    return index < 0 ? undefined : index;
  }

  /** Go to the next unread lines, round the end of the file. Return whether there are any. */
  goToUnread(after = this.editor?.view.state.selection.main.head ?? 0) {
    const parts = this.#ranges(this.file.hunks.flatMap((hunk) => hunk.unread));
    const next = parts.find(({ from }) => from >= after) ?? parts[0];
    if (next) this.editor?.show(next.from);
    return Boolean(next);
  }

  /**
   * Scroll on by a screen if the hunk's unread lines end out of view. Return whether they do.
   * @param {number} index
   */
  scrollThrough(index) {
    const { unread, new: whole } = this.file.hunks[index];
    const [{ from, to }] = this.#ranges([unread.at(-1) ?? whole]);
    const { editor } = this;
    if (!editor) return false;
    const { view, pane } = editor;
    const { top, bottom, height } = pane.getBoundingClientRect();
    const end = view.documentTop + view.lineBlockAt(Math.max(from, to - 1)).bottom;
    const before = pane.scrollTop;
    if (end < top) editor.show(from);
    else if (end > bottom + 1)
      pane.scrollBy({ top: Math.min(end - bottom + MARGIN, height - MARGIN) });
    return end < top || pane.scrollTop !== before;
  }
}
