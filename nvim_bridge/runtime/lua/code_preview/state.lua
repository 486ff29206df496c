-- Everything that changes. It is kept outside the modules, so that reloading them loses nothing.

---@alias code_preview.Status "modified"|"created"|"deleted"|"bash_modified"|"bash_created"
---@alias code_preview.Ending "accepted"|"rejected"|"withdrawn"|"aborted"|"moved"|"left"

---A run of changed lines. An empty side starts at the line that the other side comes before.
---@class (exact) code_preview.Hunk
---@field old_start integer
---@field old_count integer
---@field new_start integer
---@field new_count integer

---@class (exact) code_preview.Comment
---@field line integer
---@field end_line integer
---@field text string
---@field quote string
---@field mark? integer
---@field id? string In a review, the name under which the daemon stores it.

---What the daemon says has become of a preview.
---@class (exact) code_preview.ShownEnding
---@field id string
---@field kind string
---@field text string
---@field warning boolean
---@field last boolean No further ending will follow.

---The sides of a preview after it was merged with changes on disk.
---@class code_preview.Revision
---@field revision integer
---@field old string
---@field new string
---@field warnings string[]

---A new revision, and the user's text and comments carried over to it.
---@class (exact) code_preview.Merged
---@field shown code_preview.Revision
---@field text string
---@field comments code_preview.Comment[]

---Two texts of a file, as the view shows them: a preview, or a file of a review.
---@class code_preview.Diff
---@field id string
---@field path string
---@field display_path string
---@field status code_preview.Status
---@field agent string
---@field owner string Which agent, and where it works.
---@field short_owner string The start of `owner`, without the place.
---@field explanation code_preview.Passage[]
---@field old string
---@field new string
---@field warnings string[]
---@field reports? table<string, code_preview.Report> By the key of each server that judges it.
---@field text string The proposal with its corrections, as last read from the buffer.
---@field comments code_preview.Comment[]
---@field buf? integer
---@field old_buf? integer
---@field tick? integer The buffer's changedtick when `text` was read.
---@field old_starts? integer[] Where each line of `old` starts, and one more.
---@field hunks? code_preview.Hunk[]
---@field hunks_of? string The text that `hunks` describes.
---@field plain? boolean Too large to highlight.
---@field cursor? integer[] Where it was when the windows last closed.
---@field invisible? integer How many invisible characters the added lines hold.
---@field opened? boolean It has been on screen.
---@field guarded_until? number It took the cursor just now, and cannot be decided yet.
---@field refusal? string Why the last decision did not stand.
---@field told_of_auto_write? boolean
---@field ending? code_preview.Ending
---@field revision integer 0 as proposed, and higher for each merge with changes on disk.
---@field backup? integer The buffer that has its corrections, if they cannot be stored.
---@field patch? string The files of one edit have the same.
---@field patch_files? code_preview.Preview[] Those files, this one included.
---@field is_part? boolean Its texts are one part of the file, such as a notebook's cell.
---@field sent? string The text of a decision that the daemon has yet to confirm.
---@field applied? boolean
---@field moves? boolean Accepting it moves a file, even if every hunk is dropped.
---@field is_written? boolean It is a review's file, whose change is on disk already.
---@field turn? string The id of the turn that wrote it.

---A change for which an agent waits.
---@class (exact) code_preview.Preview : code_preview.Diff
---@field held boolean Its agent shows no prompt of its own.
---@field parked? boolean The user went elsewhere, so it waits to be asked for.
---@field announced? boolean
---@field ended_at? number
---@field merged? { result: code_preview.Merged, of?: string } A merge that has yet to be shown.
---@field latest? code_preview.ShownEnding
---@field settled? boolean It is closed, and its corrections have been kept or discarded.

---The one diff that has windows.
---@class (exact) code_preview.View
---@field preview code_preview.Diff
---@field is_lent boolean Its window is the review's, and stays when the view closes.
---@field is_drawn? boolean The screen has been drawn since the last jump to an unread hunk.
---@field layout string
---@field renderer code_preview.Renderer
---@field win integer
---@field old_win? integer
---@field help_win? integer
---@field own_tab? integer
---@field before code_preview.Arrangement
---@field borrowed table<string, { own: string, ours: string }> Global options to put back.
---@field pinned table<integer, code_preview.Pinned> By window.
---@field warning_bar? { win: integer, is_covered: boolean } Where warnings were last drawn.
---@field overflow? string[] The warnings, if the bar has no room for them.
---@field warnings_window? { win: integer, buf: integer, rows: string[], height: integer }
---@field inside boolean The user was last in one of its windows.
---@field drawn_for? string The window's size at the last drawing.
---@field screen string The size of the screen on which it was placed.
---@field shared_columns? integer The columns that its two windows last shared out.
---@field stale? boolean It must be built again.
---@field has_servers? boolean Language servers have been looked for.
---@field blocks? code_preview.Block[]

---@class code_preview.Session
---@field name string
---@field command string[]
---@field folder string
---@field pid integer
---@field started_as? string
---@field agent? string
---@field state "working"|"waiting"|"idle"|"exited"|"resumable"
---@field exit_code? integer
---@field killed? boolean
---@field previews string[]

---@class (exact) code_preview.Roster
---@field sessions code_preview.Session[]
---@field resumable code_preview.Session[] They have no pid and no previews.
---@field command string[]
---@field record string

---@class (exact) code_preview.State
---@field version? integer Set by attach.lua.
---@field channel? integer
---@field pidfile? string
---@field first_folder? string The working folder when a daemon first attached.
---@field reported_files? string[] The open files that the daemon was last told of.
---@field previews code_preview.Preview[] Oldest first.
---@field requests code_preview.ShownRequest[] Oldest first.
---@field awaited table<string, code_preview.Preview> Closed previews whose last ending is to come.
---@field said_to_wait? string The id of the last preview that was said to wait for other files.
---@field pruned_at? integer When old corrections were last removed, in seconds since 1970.
---@field changes table<string, code_preview.Status>
---@field unpublished? table<string, true> Paths whose change no event has told of yet.
---@field view? code_preview.View
---@field left_window? code_preview.LeftWindow
---@field session_file? table The identity, size and time of v:this_session at the last look.
---@field judged? code_preview.Diff The one that the language servers work on.
---@field servers table<string, code_preview.Server> Their second instances.
---@field asked_for? code_preview.Preview
---@field carry_focus? boolean A preview closed under the cursor, and the next takes its place.
---@field switched table<string, any> Options set by a key or a command, until Neovim exits.
---@field status? string What status() said when statuslines were last redrawn.
---@field reconciling? boolean
---@field notices { text: string, level: integer }[]
---@field timers table<string, uv.uv_timer_t>
---@field key_at number
---@field focused_at? number When the focus last came or went, or a daemon first attached.
---@field unfocused? boolean
---@field suspended? boolean
---@field consent code_preview.Consent
---@field writes table<string, { since: number, seen?: table }> Files to follow.
---@field selection code_preview.SelectionState
---@field roster? code_preview.Roster
---@field is_returning? boolean A preview or request has closed under the cursor, which goes back.
---@field typed_in? integer The window in which the user left Terminal mode for a preview.
---@field unsent? code_preview.Unsent
---@field viewers table<integer, code_preview.Viewer> By buffer.
---@field sessions_changed? boolean The sessions or their viewers have changed.
---@field longest? { id?: string, session?: string } What has waited longest, in any project.
---@field claimed? string The id of what was asked for from another project, until it arrives.
---@field rests? { short_owner: string }[] The turns whose edits are let through.
---@field recording string[] The workspaces in which a turn is open.
---@field saving table<string, table> The writes that are under way there.
---@field review? code_preview.Review
---@field changesets? { unread: integer, turns: code_preview.Turn[] } In this Neovim's workspaces.
---@field calls table<integer, code_preview.Call> Those that the daemon has yet to answer.
---@field last_call? integer
---@field storing table<code_preview.ReviewFile, integer> How many of them carry each file's work.
---@field reported table<string, boolean> Problems with options that the user has been told of.

local registry = debug.getregistry()

registry.code_preview = registry.code_preview or {}

-- attach.lua empties the state of another version, so a field is never missing from a filled one.
if not registry.code_preview.previews then
  local initial = {
    previews = {},
    requests = {},
    awaited = {},
    changes = {},
    notices = {},
    timers = {},
    key_at = -math.huge,
    consent = {},
    writes = {},
    selection = {},
    reported = {},
    switched = {},
    servers = {},
    viewers = {},
    calls = {},
    storing = {},
    recording = {},
    saving = {},
  }
  for key, value in pairs(initial) do
    registry.code_preview[key] = registry.code_preview[key] or value
  end
end

---@type code_preview.State
return registry.code_preview
