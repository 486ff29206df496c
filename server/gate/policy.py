"""The policy of the running daemon: config.toml, unless the person has switched the gate."""

from dataclasses import replace

import structlog

from protocol.policy import Gate
from server import config
from server.config import Config, ConfigError
from server.system import paths

log = structlog.get_logger()


class Policy:
    def __init__(self) -> None:
        self.switched: Gate | None = None

    def readable(self) -> Config | None:
        """Read afresh, so that an edit of the file counts from the next proposal."""
        try:
            return config.load(paths.config_file())
        except ConfigError as error:
            log.warning("reviewing every edit, as config.toml cannot be used", cause=str(error))
            return None

    def current(self) -> Config:
        policy = self.readable() or Config()
        return replace(policy, gate=self.switched or policy.gate)

    def switch(self, gate: Gate | None) -> Gate:
        """Without a gate, to the other one."""
        self.switched = gate or ("agent" if self.current().gate == "always" else "always")
        return self.switched
