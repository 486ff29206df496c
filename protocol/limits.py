"""The stated limits. Whatever is past one is refused with a message that names it."""

MESSAGE_BYTES = 32 * 1024 * 1024
# Parsed, a tiny JSON value takes 25 times its size, so bytes alone do not bound a message's cost.
MESSAGE_VALUES = 100_000
MESSAGE_DEPTH = 64
# For paths, tab names and the like, which are kept, logged and quoted in errors.
NAME_CHARACTERS = 4096
# The places that one search and replace may change.
EDIT_MATCHES = 200_000
# For an edit that is worked out line by line: a patch, a loose match, or one among mixed endings.
EDIT_LINES = 2_000_000
# The processor time in which one file's edit must be worked out.
EDIT_SECONDS = 10
# A request's text is searched for invisible characters each time that it is listed.
REQUEST_CHARACTERS = 200_000
PENDING_PREVIEWS = 1000
# The memory that the texts of all pending previews take, old and proposed.
PENDING_BYTES = 256 * 1024 * 1024
# A connection is not read while this many calls wait. It is above PENDING_PREVIEWS, so that an
# agent with that many previews can still close one.
CALLS_IN_FLIGHT = 1100
# Sessions that have exited count until they are dismissed.
SESSIONS = 100
GRID_COLUMNS = 1000
GRID_ROWS = 500
# What a session's program has been sent and has yet to read.
UNREAD_INPUT_BYTES = 8 * 1024 * 1024
# A workspace past either of these is not recorded. Ignored files do not count.
WORKSPACE_FILES = 200_000
WORKSPACE_BYTES = 1024 * 1024 * 1024
# A larger file is left out of snapshots, since storing it would outlast their deadline.
RECORDED_FILE_BYTES = 128 * 1024 * 1024
# The most turns that are kept for each workspace.
TURNS = 500
# A comparison with a commit in which more files differ is refused.
CHANGESET_FILES = 20_000
