"""Says which files are written by programs, so that a review folds them away."""

import re
from collections.abc import Sequence

from server.turns.store import git
from server.turns.store.checkouts import Checkout

_LOCK_FILE = re.compile(
    r"(^|/)(go\.sum|go\.work\.sum|npm-shrinkwrap\.json|Package\.resolved"
    r"|[^/]+(\.lock|\.lockb|\.lockfile|[-.]lock\.(json|yaml|hcl)))$"
)
_GENERATED = re.compile(r"(\.min\.(js|css)|\.(js|css)\.map|\.pb\.go|_pb2(_grpc)?\.pyi?|\.g\.dart)$")
_ATTRIBUTE = "linguist-generated"


async def folded(checkout: Checkout, names: Sequence[str]) -> dict[str, str]:
    """Return the reason for each of these files that is folded.

    The `linguist-generated` attribute, set or unset, overrules the name. A file's own words never
    count, since an agent could write them to keep its edit out of sight.
    """
    found = {name: "generated" for name in names if _GENERATED.search(name)}
    found |= {name: "lock file" for name in names if _LOCK_FILE.search(name)}
    answer = await checkout.ask("check-attr", "-z", "--stdin", _ATTRIBUTE, given=git.listed(names))
    rows = git.names(answer or b"")
    for name, value in zip(rows[::3], rows[2::3], strict=True):
        if value in ("set", "true"):
            found.setdefault(name, "generated")
        elif value in ("unset", "false"):
            found.pop(name, None)
    return found
