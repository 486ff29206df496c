"""What happened to each call of a soak, as its agent and the reviewers saw it."""

import asyncio
from dataclasses import dataclass, field


@dataclass
class Entry:
    number: int
    tab: str
    # What the agent was sent for this call: the texts of each result, or an error.
    replies: list = field(default_factory=list)
    # The decisions that the daemon confirmed to a reviewer.
    decisions: list = field(default_factory=list)
    # Whether the agent closed, replaced or cancelled it, and whether it left without a reply.
    withdrawn: bool = False
    abandoned: bool = False
    answered: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    @property
    def text(self):
        return f"call {self.number}\n" * (1 + self.number % 200)

    def verdict(self):
        if len(self.replies) > 1 or len(self.decisions) > 1:
            return "doubled"
        if not self.replies:
            return "abandoned" if self.abandoned else "lost"
        if self.decisions == ["accept"]:
            return "accepted" if self.replies == [["FILE_SAVED", self.text]] else "wrong"
        if self.replies != [["DIFF_REJECTED", self.tab]]:
            return "wrong"
        return "rejected" if self.decisions else "withdrawn" if self.withdrawn else "wrong"


FAULTS = ("lost", "doubled", "wrong")
