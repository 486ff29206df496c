"""What agents' hooks run: `AGENT EVENT [--timeout=SECONDS]`, with the payload on standard input.

It is on every tool call's path, so it parses nothing and imports only what is built in; a copy of
this one file runs with `python -I -S`. Most agents write the file when a hook fails, so it always
exits with 0, and once it has reached the daemon any failure prints a refusal.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys

ADDRESS_FILE = "hook.address"
GREETING = b"hook-1"
# One byte past the limit on a message tells the daemon to refuse it.
_MOST_BYTES = 32 * 1024 * 1024 + 1
_REPLY_SECONDS = 15.0


def _payload() -> bytes:
    payload = sys.stdin.buffer.read(_MOST_BYTES)
    # The agent would get a broken pipe.
    while sys.stdin.buffer.read(1 << 20):
        continue
    return payload


def _connect(address: bytes) -> _socket.socket:
    link = _socket.socket(_socket.AF_INET if address.isdigit() else _socket.AF_UNIX)
    link.settimeout(_REPLY_SECONDS)
    link.connect(("127.0.0.1", int(address)) if address.isdigit() else address)
    return link


def _ask(link: _socket.socket, request: bytes, refusal: bytes) -> bytes:
    """The daemon sends `answer TEXT`, perhaps after `hold SECONDS TEXT` with another refusal."""
    received = b""
    try:
        link.sendall(request)
        while chunk := link.recv(1 << 20):
            received += chunk
            while b"\n" in chunk and b"\n" in received:
                line, _, received = received.partition(b"\n")
                word, _, rest = line.partition(b" ")
                if word == b"answer":
                    return rest
                if word == b"hold":
                    seconds, _, refusal = rest.partition(b" ")
                    link.settimeout(float(seconds))
    except OSError as error:
        cause = "told to end" if link.fileno() < 0 else f"lost the daemon: {error}"
        print(f"code-preview: {cause}", file=sys.stderr)
    return refusal


def _hang_up_on_signals(link: _socket.socket) -> None:
    """The agent may outlive the signal, and to it a hook that has died is no objection."""
    for name in ("SIGHUP", "SIGINT", "SIGTERM"):
        # Windows has no SIGHUP.
        if hasattr(_signal, name):
            _signal.signal(getattr(_signal, name), lambda *_: link.close())


def _timeout(options: list[str]) -> str:
    words = [word for option in options for word in option.split("=")]
    return words[-1] if words[:-1] == ["--timeout"] and words[-1].isdecimal() else ""


def _folder() -> str:
    try:
        return os.getcwd()  # noqa: PTH109
    except FileNotFoundError:
        # The agent has removed it.
        return ""


def run(arguments: list[str], folder: str) -> None:
    if len(arguments) < 2:
        print("usage: code-preview hook AGENT EVENT [--timeout SECONDS]", file=sys.stderr)
        return
    agent, event, *options = arguments
    payload = _payload()
    try:
        with open(f"{folder}/{ADDRESS_FILE}", "rb") as file:  # noqa: PTH123
            address, token, *refusals = file.read().split(b"\n")
        link = _connect(address)
    except (OSError, ValueError):
        # There is no daemon, and so no opinion.
        return
    _hang_up_on_signals(link)
    prefix = os.fsencode(f"{agent} {event} ")
    refusal = next((line[len(prefix) :] for line in refusals if line.startswith(prefix)), b"")
    if timeout := _timeout(options):
        link.settimeout(min(_REPLY_SECONDS, max(int(timeout), 1) * 0.9))
    fields = [agent, event, timeout, str(os.getppid()), _folder(), str(len(payload))]
    fields.append("\0".join(f"{name}={value}" for name, value in os.environ.items()))
    header = [GREETING, token, *(os.fsencode(field).hex().encode() for field in fields)]
    if answer := _ask(link, b" ".join(header) + b"\n" + payload, refusal):
        sys.stdout.buffer.write(answer + b"\n")


if __name__ == "__main__":
    run(sys.argv[1:], os.path.dirname(__file__))  # noqa: PTH120
