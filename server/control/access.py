"""What an agent's own processes may ask of the control socket: they read, and decide nothing."""

from protocol.errors import NotPermittedError

# Every other method is closed to them, so a new one is closed until it is named here.
OPEN = frozenset(
    {
        *("status", "locate", "show", "request/show"),
        *("session/list", "session/tail", "session/wait"),
        *("turn/list", "turn/files", "turn/patch", "turn/show"),
        # An agent may start another through `run`, and its hook may start the daemon.
        *("join", "launched"),
    }
)


def refusal(agent: str) -> NotPermittedError:
    return NotPermittedError(
        f"Only a person may do this, and this process descends from the agent {agent}. "
        "An agent does not review itself. Ask the user to do it in a terminal of their own"
    )
