"""Reaches the daemon as a hook does, by the contact file, and so with nothing slow to load."""

import _socket
import marshal

from server.hook import CONTACT_FILE
from server.system import state_home
from server.version import VERSION


def open_link() -> tuple[_socket.socket, str] | None:
    """Return a new connection and the token, or None unless a daemon of this version takes it."""
    try:
        with open(f"{state_home.folder()}/{CONTACT_FILE}", "rb") as file:  # noqa: PTH123
            contact = marshal.loads(file.read())
    except (OSError, EOFError, ValueError):
        return None
    if contact.get("program") != VERSION or not isinstance(contact["address"], str):
        return None
    link = _socket.socket(_socket.AF_UNIX)
    link.settimeout(1)
    if link.connect_ex(contact["address"]):
        link.close()
        return None
    return link, contact["token"].decode()
