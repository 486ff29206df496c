"""Why an edit is made: the person's prompt, and what the model said before the edit."""

from dataclasses import dataclass, field

from protocol.preview import Passage

_BRIEF_CHARACTERS = 200
_WHOLE_CHARACTERS = 20_000


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def passage(label: str, text: str) -> Passage | None:
    """Prepare an agent's text for reviewers, unless it is blank."""
    # JSON can spell half a surrogate pair, which no editor can take.
    whole = _cut(text.strip(), _WHOLE_CHARACTERS).encode(errors="replace").decode()
    brief = _cut(" ".join(whole.split()), _BRIEF_CHARACTERS)
    return Passage(label=label, brief=brief, text=whole.replace("\r\n", "\n")) if whole else None


@dataclass
class Explanation:
    """The previews of one proposal share this, as do their revisions. It is never logged."""

    prompt: Passage | None = field(default=None, repr=False)
    # It may be found only after the previews have opened.
    model_text: Passage | None = field(default=None, repr=False)

    @property
    def passages(self) -> list[Passage]:
        return [each for each in (self.prompt, self.model_text) if each]
