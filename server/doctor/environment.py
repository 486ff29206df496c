"""Checks what a launch depends on: the policy, the agents and its environment."""

import os
from collections.abc import Generator, Iterator

from protocol.policy import Gate
from server import config
from server.doctor import integrations
from server.system import paths, proxies
from server.system.finding import Finding


def findings() -> Iterator[Finding]:
    gate = yield from _config()
    yield from integrations.findings(gate)
    yield _proxies()


def _config() -> Generator[Finding, None, Gate]:
    """Check config.toml, and return the gate that it sets."""
    path = paths.config_file()
    try:
        policy = config.load(path)
    except config.ConfigError as error:
        yield Finding("broken", "config", str(error), "Correct the file, or delete it.")
        return "always"
    source = f"from {path}" if path.exists() else f"the default; there is no {path}"
    yield Finding("ok", "config", f'gate = "{policy.gate}" ({source})')
    for warning in policy.warnings:
        yield Finding("note", "config", warning, "Correct the key, or remove it.")
    return policy.gate


def _proxies() -> Finding:
    if names := proxies.in_the_way(os.environ):
        return Finding(
            "note",
            "proxy",
            f"{', '.join(names)} would take the connection to 127.0.0.1 too",
            "`run` makes an exception. For an agent started otherwise, add 127.0.0.1 to no_proxy.",
        )
    return Finding("ok", "proxy", "None stands before 127.0.0.1")
