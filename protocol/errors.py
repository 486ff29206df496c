"""The errors that a call can end in. Each carries its JSON-RPC code."""

# The command line imports this module, and must start without pydantic, or even typing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from protocol.base import Model
    from protocol.preview import FileChanged


class CallError(Exception):
    """A failure whose message is meant for the caller."""

    code = -32603
    # More about the failure, for a program to read.
    data: "Model | None" = None


class ParseError(CallError):
    """The message is not JSON."""

    code = -32700


class InvalidRequestError(CallError):
    """The message is no JSON-RPC call, or the connection did not open as it must."""

    code = -32600


class UnknownMethodError(CallError):
    """No handler has that name."""

    code = -32601


class InvalidParamsError(CallError):
    """A parameter is missing or wrong, or the tool is unknown."""

    code = -32602


class FileError(CallError):
    """The path cannot be previewed or opened."""

    code = -32001


class LimitError(CallError):
    """One of the limits in limits.py is passed."""

    code = -32002


class EditorError(CallError):
    """There is no Neovim to ask, or it is busy, or it failed."""

    code = -32003


class AbortedError(CallError):
    """The preview ended with no decision."""

    code = -32004


class UnknownPreviewError(CallError):
    """No pending preview has that id."""

    code = -32005


class FileChangedError(CallError):
    """The file is no longer the one that the preview was made from."""

    code = -32006
    data: "FileChanged"

    def __init__(self, message: str, data: "FileChanged") -> None:
        super().__init__(message)
        self.data = data


class SessionError(CallError):
    """There is no such session, or it cannot be started, or it is in no state for this."""

    code = -32007


class TurnError(CallError):
    """There is no such turn, or it cannot be recorded, read or undone."""

    code = -32008


class NotPermittedError(CallError):
    """The caller descends from an agent, and the method is for a person."""

    code = -32009
