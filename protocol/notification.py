"""What `notify_command` gets on its standard input."""

from typing import Literal

from protocol.base import Model
from protocol.request import RequestKind

NotificationKind = Literal["edit", RequestKind, "session", "turn"]


class Notification(Model):
    """One message. If it tells of several things, the last three fields are those of the oldest."""

    title: str
    text: str
    kind: NotificationKind
    agent: str
    workspace: str
