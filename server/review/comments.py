"""Renumbers comments from the lines of one text to those of another."""

from collections.abc import Sequence

from protocol.preview import Comment
from server.review.text import aligned


def carried_over(comments: Sequence[Comment], before: str, after: str) -> list[Comment]:
    """Move comments on the lines of `before` to the same lines of `after`.

    A line that `after` lacks goes to what replaces it, or else to the line above.
    """
    runs = list(aligned(before.split("\n"), after.split("\n"))) if comments else []

    def moved(line: int) -> int:
        for _, was, now in runs:
            if line - 1 in was:
                return max(1, min(now.start + line - was.start, now.stop))
        return line

    return [_at(each, moved(each.line), moved(each.end_line)) for each in comments]


def on_agents_text(comments: Sequence[Comment], corrected: str, agents: str) -> list[Comment]:
    """Renumber comments on a corrected text that is thrown away, since the agent never sees it.

    If the lines that a comment quotes are gone from the corrected text, as with a dropped hunk,
    the comment goes to the nearest place where the agent's text has them.
    """
    corrected_lines = corrected.split("\n")
    lines = agents.split("\n")
    found = []
    for was, now in zip(comments, carried_over(comments, corrected, agents), strict=True):
        quote = was.quote.split("\n")
        is_gone = not was.old_line and corrected_lines[was.line - 1 : was.end_line] != quote
        first = _nearest(quote, lines, now.line) if is_gone else None
        found.append(_at(now, first, first + len(quote) - 1) if first else now)
    return found


def _nearest(quote: list[str], lines: list[str], near: int) -> int | None:
    starts = (at + 1 for at in range(len(lines)) if lines[at : at + len(quote)] == quote)
    return min(starts, key=lambda line: abs(line - near), default=None)


def _at(comment: Comment, line: int, end_line: int) -> Comment:
    return comment.model_copy(update={"line": line, "end_line": end_line})
