"""The policy of the running daemon: config.toml, unless the person has switched the gate."""

from protocol.policy import Gate
from server import config, paths


class Policy:
    def __init__(self) -> None:
        self.switched: Gate | None = None

    def gate(self) -> Gate:
        return self.switched or config.load(paths.config_file()).gate

    def switch(self, gate: Gate | None) -> Gate:
        """Without a gate, to the other one."""
        self.switched = gate or ("agent" if self.gate() == "always" else "always")
        return self.switched
