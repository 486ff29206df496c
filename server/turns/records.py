"""What is stored of a turn. A name is a path from the workspace's root, with slashes.

Fields are stored under their own names, so see `stored` before changing one.
"""

import hashlib
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field

from protocol.preview import Status
from protocol.turn import Review, TurnEnding
from server.review.owner import Owner
from server.review.preview import new_id

# The integration's name, and the agent's own id for the conversation.
ConversationId = tuple[str, str]
# A file's st_mode and st_ctime_ns.
Stamp = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Entry:
    """A file or a symlink at one moment. Where there is neither, None stands for it."""

    blob: str
    # Its type and permission bits, as stat gives them.
    mode: int

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def git_mode(self) -> str:
        return "120000" if self.is_link else "100755" if self.mode & stat.S_IXUSR else "100644"


def blob_of(entry: Entry | None) -> str | None:
    return entry.blob if entry else None


@dataclass(frozen=True)
class Snapshot:
    """A workspace at one moment."""

    tree: str
    # The name of the file that has what a tree cannot hold.
    extras: str


@dataclass(frozen=True)
class Fix:
    """What the person saved over a turn's version of a file, while they were reviewing it."""

    over: Entry
    saved: Entry


@dataclass(slots=True)
class Change:
    """What became of one file between two moments, and how far that has been reviewed."""

    name: str
    before: Entry | None
    after: Entry | None
    # Where `before` was, if the file was renamed.
    old_name: str | None = None
    # None for a binary file.
    added: int | None = 0
    removed: int | None = 0
    # Why this may not be the agent's doing.
    uncertain: str | None = None
    review: Review | None = None
    # What stands in the place of `after`, once some of its hunks are undone.
    kept: Entry | None = None
    # Reviews show it in the place of `now`. An undo ignores it, and so leaves it on disk.
    fix: Fix | None = None

    @property
    def status(self) -> Status:
        return "created" if not self.before else "modified" if self.after else "deleted"

    @property
    def now(self) -> Entry | None:
        return self.kept or self.after

    @property
    def version(self) -> str:
        """Names this pair of file versions.

        The page stores corrections under it, so the text that is hashed is a stored format
        (version 1). It is spelled out here so that no change to `Entry` can alter it.
        """
        sides = (
            f"Entry(blob='{side.blob}', mode={side.mode})" if side else "None"
            for side in (self.before, self.now)
        )
        return hashlib.sha256(f"({', '.join(sides)})".encode()).hexdigest()[:16]

    @property
    def names(self) -> list[str]:
        return [self.name, self.old_name] if self.old_name else [self.name]


@dataclass
class EarlierReview:
    """How a change of some turn stood before an undo."""

    turn: str
    names: list[str]
    review: Review | None
    kept: Entry | None


@dataclass
class Turn:
    """What an agent did for one prompt, or what one undo wrote."""

    agent: str
    # Its conversation, under the key that is stored.
    session: ConversationId
    pid: int | None
    prompt: str
    # Seconds since 1970.
    began: float
    id: str = field(default_factory=new_id)
    ended: float = 0.0
    ending: TurnEnding = "stopped"
    # Why it is unrecorded.
    problem: str | None = None
    changes: list[Change] = field(default_factory=list)
    # Two trees that hold the changed files alone, and the bytes that those take on disk.
    trees: tuple[str, str] | None = None
    size: int = 0
    # What the model has yet to be told.
    notes: list[str] = field(default_factory=list)
    # For an undo, the id of what it took back.
    undoes: str | None = None
    marks: list[EarlierReview] = field(default_factory=list)
    # What it changed that could not be recorded, and why. A key is a name, or an absolute path
    # if that is outside the workspace. A folder's ends in a slash.
    unrecorded: dict[str, str] = field(default_factory=dict)
    # Its place in the workspace's history, which no change of the clock upsets.
    sequence: int = 0
    # The permission bits, before and after, of its files' folders and of others that it changed.
    # A key ends in a slash, and None stands for no folder.
    folders: dict[str, tuple[int | None, int | None]] = field(default_factory=dict)
    # The ACLs and extended attributes of those files and folders, before and after, in hexadecimal.
    attributes: dict[str, tuple[dict[str, str], dict[str, str]]] = field(default_factory=dict)
    # When its files were pruned although they were unreviewed. `problem` then says so.
    pruned: float | None = None
    # As it was when the turn began. An undo has none, nor has a record of version 1.
    owner: Owner | None = None

    @property
    def shown_owner(self) -> Owner:
        return self.owner or Owner(self.agent)

    @property
    def unreviewed(self) -> list[Change]:
        return [change for change in self.changes if not change.review]


@dataclass
class Save:
    """A step of one file from one text to another, such as a save or what git brought."""

    name: str
    before: Entry | None
    after: Entry | None
    at: float


def leads(steps: Iterable[Save], before: Entry | None, after: Entry | None) -> bool:
    """Say whether some of the steps, one after another, lead from one text to the other."""
    steps = list(steps)
    reached = {blob_of(before)}
    while more := {blob_of(s.after) for s in steps if blob_of(s.before) in reached} - reached:
        reached |= more
    return bool(steps) and blob_of(after) in reached


@dataclass(frozen=True)
class UnstoredSave:
    """A save as Neovim reported it, before its texts are in the repository."""

    name: str
    before: bytes | None
    after: bytes
    mode: int
    at: float


@dataclass
class Rival:
    """Another agent's turn, which overlaps this one."""

    agent: str
    at: float
    # The snapshots between which the two overlap. There are none where the rival is recorded in
    # another workspace, inside this one or around it.
    since: Snapshot | None
    until: Snapshot | None = None
    # The files that each of the two has named meanwhile.
    ours: set[str] = field(default_factory=set)
    theirs: set[str] = field(default_factory=set)
    # The folder, with its slash, if it covers only part of this workspace.
    within: str = ""
    # This turn was resting meanwhile, so the files that neither has named are the rival's.
    works_alone: bool = False


@dataclass
class OpenTurn:
    """What is known so far of a turn that has begun."""

    turn: Turn
    start: Snapshot
    # The latest checkpoint: the snapshot at the end of a tool.
    checked: Snapshot
    # When those two snapshots began.
    opened_at: float = 0.0
    checked_at: float = 0.0
    # The files that its running tools name.
    named: set[str] = field(default_factory=set)
    # Every path that its tools have named, as it stood before the first of them ran.
    watched: dict[str, Stamp | None] = field(default_factory=dict)
    # The first and last snapshots of each time in which no daemon ran, so no save was reported.
    gaps: list[tuple[Snapshot, Snapshot]] = field(default_factory=list)
    saves: list[Save] = field(default_factory=list)
    # By name: the changes that were made while none of its tools ran. Their texts are not kept.
    idle: dict[str, list[Save]] = field(default_factory=dict)
    # By name: why a file is uncertain, where that is known already.
    doubts: dict[str, str] = field(default_factory=dict)
    # By their ids.
    rivals: dict[str, Rival] = field(default_factory=dict)
    # By folder: where each checkout's reflog stood at its start, and which were in mid-merge.
    reflogs: dict[str, list[str]] = field(default_factory=dict)
    merging: set[str] = field(default_factory=set)
    # What was accepted at the gate: a name, and digests of its text before and after.
    accepted: list[tuple[str, str | None, str | None]] = field(default_factory=list)
    # It is over, unless its agent turns out to be at work still. Someone's look cuts a turn.
    is_cut: bool = False
    # It may change with no further hook, so it is followed although it is cut.
    runs_command: bool = False
    # It is cut because its agent has stopped, and left a command running in the background.
    is_resting: bool = False
    # The person has been told of its end, and is told again only if it has changed.
    was_announced: bool = False
    # It stands for a launch whose hooks have not reached us.
    is_unhooked: bool = False

    @property
    def start_time(self) -> float:
        """Version 1 has only the time of the prompt."""
        return self.opened_at or self.turn.began

    @property
    def snapshots(self) -> list[Snapshot]:
        edges = [edge for rival in self.rivals.values() for edge in (rival.since, rival.until)]
        edges += [edge for gap in self.gaps for edge in gap]
        return [self.start, self.checked, *filter(None, edges)]
