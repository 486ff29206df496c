"""The page's port and token. They outlast the daemon, so that an open page can reconnect."""

import hashlib
import hmac
import json
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import structlog

from protocol.web import Proof
from server.system import paths

log = structlog.get_logger()

FORMAT = 1
_TICKET_SECONDS = 120


def _file() -> Path:
    return paths.state_folder() / "web.json"


@dataclass
class Access:
    """What admits a page: the lasting token, and tickets that each give that token once."""

    port: int
    token: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)
    _tickets: dict[str, float] = field(default_factory=dict, repr=False)

    @classmethod
    def stored(cls) -> Self | None:
        try:
            match json.loads(_file().read_text()):
                case {"version": 1, "port": int(port), "token": str(token)} if token:
                    return cls(port, token) if 0 < port < 1 << 16 else None
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            log.warning("web.json cannot be read", cause=type(error).__name__)
        return None

    def store(self) -> None:
        fields = {"version": FORMAT, "port": self.port, "token": self.token}
        paths.write_private(_file(), json.dumps(fields))

    @staticmethod
    def forget() -> None:
        _file().unlink(missing_ok=True)

    def new_ticket(self) -> str:
        now = time.monotonic()
        ticket = secrets.token_hex(24)
        self._tickets = {each: until for each, until in self._tickets.items() if until > now}
        self._tickets[ticket] = now + _TICKET_SECONDS
        return ticket

    def admits(self, nonce: str, given: Proof) -> bool:
        """Check a page's ticket, or its proof that it has the token.

        A page never sends the token itself: another program may have the port while we are down.
        """
        if given.ticket:
            return self._tickets.pop(given.ticket, 0) > time.monotonic()
        proof = hmac.new(self.token.encode(), nonce.encode(), hashlib.sha256).hexdigest()
        return hmac.compare_digest(given.proof.encode(), proof.encode())
