"""Keeps an agent's connection to the daemon away from the user's proxy."""

import re
from collections.abc import Mapping

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_EXCEPTIONS = ("no_proxy", "NO_PROXY")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")


def _exceptions(environment: Mapping[str, str]) -> list[str]:
    """The hosts in no_proxy and in NO_PROXY, since programs disagree on which one wins."""
    listed = " ".join(environment.get(name, "") for name in _EXCEPTIONS)
    return list(dict.fromkeys(re.findall(r"[^,\s]+", listed)))


def loopback_exceptions(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to set: the user's entries, and loopback."""
    own = _exceptions(environment)
    # A "*" stands for every host only when it is alone.
    value = "*" if own == ["*"] else ",".join(dict.fromkeys([*own, *_LOOPBACK]))
    return dict.fromkeys(_EXCEPTIONS, value)


def in_the_way(environment: Mapping[str, str]) -> list[str]:
    """The names of the proxy variables that apply to loopback. Their values may hold passwords."""
    own = _exceptions(environment)
    if own == ["*"] or "127.0.0.1" in own:
        return []
    return sorted(name for name, value in environment.items() if value and name.lower() in _PROXIES)
