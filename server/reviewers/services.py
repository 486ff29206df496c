"""What a reviewer is given to work with."""

from dataclasses import dataclass

from server.changesets.changesets import Changesets
from server.endpoints.descent import AgentProcesses
from server.endpoints.workspaces import Workspaces
from server.gate.policy import Policy
from server.gate.rests import Rests
from server.notifications.waits import Waits
from server.review.changes import Changes
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.reviewers.decisions import Decisions
from server.sessions.roster import Sessions
from server.turns.recording.recorder import Recorder


@dataclass(frozen=True)
class Services:
    """The pieces of the daemon that a reviewer draws from and acts on."""

    registry: Registry
    reviewers: Reviewers
    decisions: Decisions
    policy: Policy
    changes: Changes
    sessions: Sessions
    workspaces: Workspaces
    turns: Changesets
    recorder: Recorder
    agents: AgentProcesses
    rests: Rests
    waits: Waits
