// The daemon's messages. Their models are in protocol/.

/**
 * @typedef {"modified" | "created" | "deleted"} Status
 * @typedef {{id: string, display_path: string, workspace: string, status: Status, agent: string, owner: string, passages: number, patch?: string}} Pending
 * @typedef {{label: string, brief: string, text: string}} Passage
 * @typedef {{line: number, end_line: number, text: string, quote: string, old_line?: number, id?: string}} Comment
 *
 * @typedef {object} Shown
 * @property {string} id
 * @property {Passage[]} explanation
 * @property {string} path
 * @property {string} display_path
 * @property {Status} status
 * @property {string} owner
 * @property {string} old
 * @property {string} new
 * @property {string[]} warnings
 * @property {number} revision
 * @property {string} [patch]
 * @property {InReview} [turn]
 *
 * @typedef {Pick<Shown, "path" | "old" | "new" | "revision">} Texts
 * @typedef {{kind: "unreviewed" | "turn" | "from" | "uncommitted" | "branch", turn?: string, folder?: string, base?: string, began?: number}} Scope
 * @typedef {{line: number, count: number}} Lines
 *
 * @typedef {object} InReview
 * @property {Scope} scope
 * @property {string} name
 * @property {string} version
 * @property {string} [question]
 * @property {{new: Lines, unread: Lines[]}[]} hunks
 * @property {string} [text]
 * @property {Comment[]} comments
 * @property {string} [folded]
 *
 * @typedef {"approve" | "always" | "answer" | "refuse" | "hand_back"} Act
 * @typedef {{text: string, header: string, options: {label: string, description: string}[], multiple: boolean}} Question
 *
 * @typedef {object} Request
 * @property {string} id
 * @property {"command" | "plan" | "question" | "permission"} kind
 * @property {string} owner
 * @property {string} short_owner
 * @property {string} workspace
 * @property {string} [session]
 * @property {string} title
 * @property {string} text
 * @property {string} brief
 * @property {Passage[]} details
 * @property {string[]} warnings
 * @property {Question[]} questions
 * @property {{act: Act, label: string}[]} acts
 *
 * @typedef {{shown: Shown, text: string, comments: Comment[]}} Merged
 * @typedef {{overwrites?: string, merged?: Merged}} FileChanged
 * @typedef {{id: string, kind: string, text: string, where?: string, warning: boolean, last: boolean}} Ending
 * @typedef {{text: string, warning: boolean, command?: string}} Notice
 *
 * @typedef {object} Session
 * @property {string} name
 * @property {string[]} command
 * @property {string} folder
 * @property {number} pid
 * @property {"working" | "waiting" | "idle" | "exited"} state
 * @property {number} [exit_code]
 * @property {true} [killed]
 * @property {string[]} previews
 *
 * @typedef {{name: string, command: string[], folder: string, state: "resumable"}} Resumable
 * @typedef {{id: string, owner: string, workspace: string, text: string}} Rest
 *
 * @typedef {object} Turn
 * @property {string} id
 * @property {string} agent
 * @property {string} owner
 * @property {string} workspace
 * @property {string} prompt
 * @property {number} ended
 * @property {"stopped" | "interrupted" | "unrecorded"} ending
 * @property {string} [problem]
 * @property {string} [undoes]
 * @property {number} files
 * @property {number} unreviewed
 * @property {number} added
 * @property {number} removed
 *
 * @typedef {object} ListedFile
 * @property {string} path
 * @property {string} name
 * @property {Status} status
 * @property {number} [added]
 * @property {number} [removed]
 * @property {string} version
 * @property {string[]} labels
 * @property {string} [question]
 * @property {string} [review]
 * @property {string} [folded]
 * @property {boolean} is_corrected
 *
 * @typedef {object} Listing
 * @property {Scope} scope
 * @property {string} workspace
 * @property {string} title
 * @property {string} progress
 * @property {Turn} [turn]
 * @property {ListedFile[]} files
 * @property {number} unread
 * @property {number} comments
 * @property {string} [next]
 * @property {string[]} notes
 * @property {string} version
 *
 * @typedef {{summary: string, left_out: string[]}} Done
 *
 * @typedef {object} Undone An undo's plan, or its result.
 * @property {{name: string, words: string, problem?: string, remark?: string}[]} files
 * @property {string} summary
 * @property {boolean} is_whole
 * @property {string} [question]
 * @property {string} [uncertain_question]
 * @property {string} [turn]
 * @property {string} [next]
 *
 * @typedef {{id: string, workspace: string, turn: string, text: string, ended: number, taken_back: boolean}} Undo
 *
 * @typedef {object} Overview
 * @property {string} version
 * @property {Pending[]} previews
 * @property {Request[]} requests
 * @property {Session[]} sessions
 * @property {Resumable[]} resumable
 * @property {Rest[]} rests
 * @property {Turn[]} turns
 * @property {Undo[]} undos
 * @property {string[]} workspaces
 * @property {Record<string, string>} workspace_names
 * @property {string[]} recording
 * @property {Record<string, number>} unread
 * @property {number} reviews_version
 * @property {Ending[]} endings
 * @property {Notice[]} notices
 */

export const FILE_CHANGED = -32006;
export const UNAUTHORIZED = 4401;
