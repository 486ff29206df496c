// The daemon's messages. Their models are in protocol/.

/**
 * @typedef {"modified" | "created" | "deleted"} Status
 * @typedef {{id: string, display_path: string, workspace: string, status: Status, agent: string, owner: string, passages: number, patch?: string}} Pending
 * @typedef {{label: string, brief: string, text: string}} Passage
 * @typedef {{line: number, end_line: number, text: string, quote: string, old_line?: number}} Comment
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
 * @property {{version: string, question?: string}} [turn]
 *
 * @typedef {{shown: Shown, text: string, comments: Comment[]}} Merged
 * @typedef {{overwrites?: string, merged?: Merged}} FileChanged
 * @typedef {{id: string, kind: string, text: string, where?: string, warning: boolean, last: boolean}} Ending
 * @typedef {{text: string, warning: boolean}} Notice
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
 * @typedef {object} TurnFile
 * @property {string} path
 * @property {string} name
 * @property {Status} status
 * @property {number} [added]
 * @property {number} [removed]
 * @property {string} version
 * @property {string[]} labels
 * @property {string} [question]
 * @property {string} [review]
 *
 * @typedef {{turn: Turn, files: TurnFile[], notes: string[], version: string}} TurnFiles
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
 * @property {Pending[]} previews
 * @property {Session[]} sessions
 * @property {Turn[]} turns
 * @property {Undo[]} undos
 * @property {string[]} workspaces
 * @property {Record<string, string>} workspace_names
 * @property {string[]} recording
 * @property {Ending[]} endings
 * @property {Notice[]} notices
 */

export const FILE_CHANGED = -32006;
export const UNAUTHORIZED = 4401;
