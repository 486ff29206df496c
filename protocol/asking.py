"""The control socket's messages for prompting an agent about a place in a file."""

from pydantic import Field

from protocol.base import Model, ShortText, Text
from protocol.session import Named, Word


class Place(Model):
    """A file, or lines of it. They count from 1, and include the last."""

    path: Word
    # Without `last`, the whole file is meant, and this is the cursor's line.
    first: int | None = Field(default=None, ge=1)
    last: int | None = Field(default=None, ge=1)

    @property
    def span(self) -> str:
        """The lines as "2-3" or "2", or nothing for the whole file."""
        if not self.last:
            return ""
        return str(self.last) if self.first in (None, self.last) else f"{self.first}-{self.last}"


class Finding(Model):
    """One of the editor's diagnostics."""

    first: int
    last: int
    severity: ShortText
    message: str


class Excerpt(Place):
    """What the editor knows of a place."""

    # Absent for the whole file, and for more lines than a prompt quotes.
    lines: list[str] | None = None
    # Those of the whole file.
    diagnostics: list[Finding] = Field(default_factory=list)
    is_unsaved: bool = False
    # The editor's own settings make it private.
    is_private: bool = False


class ToAgent(Named):
    """Picks a session, as long as it holds the agent that the caller takes it to hold."""

    agent: ShortText | None = None


class Ask(ToAgent):
    """A prompt to type and enter."""

    text: Text = Field(min_length=1)
    excerpt: Excerpt | None = None


class MentionPlace(ToAgent, Place):
    """A place to add to the prompt that the person is typing in the agent."""


class Typed(Model):
    """The result of `session/ask` and `session/mention`."""

    # What to tell the person, which names whatever was kept back.
    notice: str
