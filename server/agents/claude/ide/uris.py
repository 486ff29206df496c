"""File URIs, as agents write them."""

import os
from urllib.request import url2pathname


def path_of(uri: str) -> str:
    """Claude Code joins "file://" to a path without quoting it, and other clients do quote."""
    if not uri.startswith("file://"):
        return uri
    literal = uri.removeprefix("file://").removeprefix("localhost")
    return literal if os.path.lexists(literal) else url2pathname(literal)
