"""Whose a preview or a turn is, in the words that every reviewer shows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Owner:
    """An agent and its place, as they were at one moment. It is stored with a turn."""

    # Such as "Claude Code #2" or "review (Claude Code) > Explore".
    name: str
    # Such as "in work/shop on main". It is empty if the agent has not said where it runs.
    place: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.place}".rstrip()
