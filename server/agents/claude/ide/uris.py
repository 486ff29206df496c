"""File URIs, as agents write them."""

import os
from urllib.request import url2pathname


def path_of(uri: str) -> str:
    """Return a URI's path. Claude Code does not quote it, and other clients do."""
    if not uri.startswith("file://"):
        return uri
    literal = uri.removeprefix("file://").removeprefix("localhost")
    return literal if os.path.lexists(literal) else url2pathname(literal)
