"""Which policy is in force: config.toml, the person's switch, and what a turn began with.

1. The file is read afresh each time, so a stricter one applies at once.
2. A looser one applies from a conversation's next prompt, since its agent may have written it.
3. The switch is the person's own act, so it applies at once and outranks the file.
"""

from collections.abc import Callable
from dataclasses import replace

import structlog

from protocol.policy import Gate
from server import config
from server.config import Config, ConfigError
from server.system import paths

log = structlog.get_logger()


class Policy:
    """The running daemon's policy. An agent's action is judged by its turn's, which `pin` gives."""

    def __init__(self) -> None:
        self.switched: Gate | None = None
        self.on_switch: list[Callable[[], None]] = []
        self._allowed_recording = True

    def readable(self) -> Config | None:
        """The file, or None while a mistake in it leaves some value in doubt."""
        try:
            written = config.load(paths.config_file())
        except ConfigError:
            return None
        return None if written.has_typo else written

    def written(self) -> Config:
        """What the file says, without the switch. A mistake in it loosens nothing."""
        try:
            written = config.load(paths.config_file())
        except ConfigError as error:
            log.warning("reviewing every edit, as config.toml cannot be used", cause=str(error))
            written = config.despite_mistakes(paths.config_file())
            return replace(written, record_turns=written.record_turns and self._allowed_recording)
        self._allowed_recording = written.record_turns
        return written

    def current(self) -> Config:
        """The policy of a turn that would begin now."""
        written = self.written()
        return replace(written, gate=self.switched or written.gate)

    def pin(self) -> "TurnPolicy":
        """Call this at each prompt of the person's."""
        return TurnPolicy(self, self.written())

    def switch(self, gate: Gate | None) -> Gate:
        """Set the gate until the daemon stops; None toggles it."""
        self.switched = gate or ("agent" if self.current().gate == "always" else "always")
        for listener in self.on_switch:
            listener()
        return self.switched


class TurnPolicy:
    """The policy of one turn: the stricter of the file at its prompt and the file now."""

    def __init__(self, policy: Policy, at_prompt: Config) -> None:
        self._policy = policy
        self.at_prompt = at_prompt
        self._told: set[str] = set()

    def current(self) -> Config:
        earlier = self.at_prompt
        now = self._policy.written()
        return replace(
            now,
            gate=self._policy.switched or ("always" if earlier.gate == "always" else now.gate),
            earlier_skip=None if earlier.skip == now.skip else earlier.skip,
            record_turns=earlier.record_turns or now.record_turns,
            wait_for_reviewer=earlier.wait_for_reviewer or now.wait_for_reviewer,
        )

    def news(self) -> str | None:
        """A notice for the person, once for each way in which the file has been loosened."""
        changes = [
            c for c in _loosened(self.at_prompt, self._policy.written()) if c not in self._told
        ]
        if not changes:
            return None
        self._told.update(changes)
        return (
            f"config.toml was loosened during a turn: {', '.join(changes)}. "
            "That applies from the next prompt"
        )


def _loosened(earlier: Config, now: Config) -> list[str]:
    changes = []
    if earlier.gate == "always" and now.gate == "agent":
        changes.append('gate = "agent"')
    # A glob that begins with "!" takes files back into review.
    changes += [f"skip has {g}" for g in now.skip if g not in earlier.skip and g[:1] != "!"]
    changes += [f"skip lacks {g}" for g in earlier.skip if g not in now.skip and g[:1] == "!"]
    if earlier.record_turns and not now.record_turns:
        changes.append("record_turns = false")
    if earlier.wait_for_reviewer and not now.wait_for_reviewer:
        changes.append("wait_for_reviewer = false")
    return changes
