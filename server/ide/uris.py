"""File URIs, as agents write them."""

import os
from urllib.request import url2pathname


def path_of(uri: str) -> str:
    """Claude Code joins "file://" to a path without quoting it, and other clients do quote."""
    literal = uri.removeprefix("file://")
    return literal if literal == uri or os.path.lexists(literal) else url2pathname(literal)
