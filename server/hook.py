"""What agents' hooks run: `AGENT EVENT [--timeout=SECONDS]`, with the payload on standard input.

It is on every tool call's path, so it parses no JSON and imports only what is built in. A copy of
this one file runs with `python -I -S`. It knows no agent: what differs between them is in the
contact file, which the daemon writes and only an orderly stop removes.

1. With no contact file there is no daemon, and the hook has no opinion.
2. Otherwise it sends the payload to the daemon, and gives the agent the daemon's reply.
3. If the daemon is alive and does not answer in time, or dies meanwhile, an edit is refused. If
   it hangs up before it has said anything, the next daemon is asked first.
4. During a restart it waits for the new daemon.
5. If the daemon has crashed, a prompt starts a new one, and so does any event of a conversation
   whose gate was shut. If that fails, that conversation's edits are refused until its next prompt.

Most agents write the file when a hook fails, so each refusal is a deliberate reply. Only an edit
is ever refused for a fault of ours, never a shell command or another tool.
"""

# pathlib is slow to load.
# ruff: noqa: PTH108, PTH109, PTH120, PTH123, PTH208

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys
import time

# These are in the state folder. The daemon holds the lock for as long as it lives.
CONTACT_FILE = "hook.address"
LOCK_FILE = "daemon.lock"
# A command holds this one while it replaces the daemon.
RESTART_LOCK_FILE = "restart.lock"
SHUT_GATES_FOLDER = "shut-gates"
GREETING = b"hook-2"
# One byte past the limit on a message tells the daemon to refuse it.
_MOST_BYTES = 32 * 1024 * 1024 + 1
_CONNECT_SECONDS = 20.0
_REPLY_SECONDS = 15.0
# This is under the shortest default timeout of any agent.
_ALL_SECONDS = 27.0
_RETRY_SECONDS = 0.1
# A reply is an exit code, standard error in hexadecimal, and standard output.
_NO_OPINION = b"0  "


class _StoppedError(Exception):
    """No daemon has run on this machine, or the last one was stopped."""


class _CrashedError(Exception):
    """There is a contact file, but its daemon is dead and no new one could be started."""


class _UnheardError(ConnectionError):
    """The daemon hung up without a word, as one does that was already ending when it was called."""


class _SignalledError(Exception):
    """The hook was told to end. The agent may live on, and take its death for no objection."""


def gate_file_name(agent: str, conversation: str) -> str:
    """The name of a shut gate's file. It spells the id as a payload does, or the start of it."""
    return f'{agent} "{conversation}"'.encode(errors="replace")[:120].hex()


def host() -> str:
    """Tells apart machines that share a home folder. A Mac's name changes with its network."""
    return _socket.gethostname() if sys.platform == "linux" else ""


def names_any(payload: bytes, names: tuple[str, ...]) -> bool:
    """Whether one of these is a whole string in the JSON."""
    return any(f'"{name}"'.encode() in payload for name in names)


class _Contact:
    """The contact file, as one event of one agent reads it. endpoints/hook_files.py writes it."""

    def __init__(self, folder: str, agent: str, event: str) -> None:
        try:
            with open(f"{folder}/{CONTACT_FILE}", "rb") as file:
                fields = marshal.loads(file.read())
        except (OSError, EOFError, ValueError, TypeError):
            raise _StoppedError from None
        self.address: str | int = fields["address"]
        self.token: bytes = fields["token"]
        self.host: str = fields["host"]
        self.start_command: list[str] = fields["start_command"]
        # The variables that say where the daemon's files are. An empty one is unset.
        self.start_variables: dict[str, str] = fields["start_variables"]
        rules = fields["agents"].get(agent, {})
        self.refusal: bytes = rules.get("refusals", {}).get(event, _NO_OPINION)
        self.edit_tools: tuple[str, ...] = rules.get("edit_tools", ())
        self.is_prompt_event: bool = event == rules.get("prompt_event")
        self.not_a_prompt: list[bytes] = rules.get("not_a_prompt", [])


class _Call:
    """One run of the hook."""

    def __init__(self, folder: str, agent: str, event: str, timeout: str, payload: bytes) -> None:
        self._folder = folder
        self._agent = agent
        self._event = event
        self._timeout = timeout
        self._payload = payload
        seconds = min(_ALL_SECONDS, max(int(timeout), 1) * 0.9) if timeout else _ALL_SECONDS
        self._deadline = time.monotonic() + seconds
        self._contact = _Contact(folder, agent, event)
        self._refusal: bytes | None = None

    def answer(self) -> int:
        """Print the reply, and return its exit code."""
        try:
            _on_signals(_raise_signalled)
            try:
                reply = self._ask(link := self._connect())
            except _UnheardError:
                reply = self._ask(link := self._connect_again())
            _on_signals(_signal.SIG_IGN)
        except _StoppedError:
            return 0
        except _CrashedError:
            return _print(self._without_a_daemon())
        except (OSError, _SignalledError) as error:
            print(f"code-preview: no answer from the daemon: {error}", file=sys.stderr, flush=True)
            return _print(self._fallback())
        code = _print(reply)
        try:
            # This tells the daemon that the agent has the reply.
            link.send(b"\n")
        except OSError as error:
            print(f"code-preview: lost the daemon after its answer: {error}", file=sys.stderr)
        return code

    def _fallback(self) -> bytes:
        is_edit = names_any(self._payload, self._contact.edit_tools)
        return self._refusal or (self._contact.refusal if is_edit else _NO_OPINION)

    def _without_a_daemon(self) -> bytes:
        if not self._is_prompt():
            return self._fallback() if self._shut_gates() else _NO_OPINION
        for file in self._shut_gates():
            try:
                os.unlink(file)
            except FileNotFoundError:
                # The hook is wired up twice, and the other run was first.
                continue
        return _NO_OPINION

    def _is_prompt(self) -> bool:
        exceptions = self._contact.not_a_prompt
        return self._contact.is_prompt_event and not any(e in self._payload for e in exceptions)

    def _shut_gates(self) -> list[str]:
        """The files of this agent's shut gates whose conversation the payload names."""
        folder = f"{self._folder}/{SHUT_GATES_FOLDER}"
        prefix = f"{self._agent} ".encode(errors="replace").hex()
        try:
            names = [name for name in os.listdir(folder) if name.startswith(prefix)]
        except FileNotFoundError:
            return []
        ids = {name: bytes.fromhex(name.removeprefix(prefix)) for name in names}
        return [f"{folder}/{name}" for name in names if ids[name] in self._payload]

    def _seconds_left(self, most: float) -> float:
        return max(min(most, self._deadline - time.monotonic()), 0.01)

    def _connect(self) -> _socket.socket:
        """Try for as long as a daemon lives: its backlog may be full, or its socket removed."""
        give_up = time.monotonic() + self._seconds_left(_CONNECT_SECONDS)
        starter = None
        while (link := _open(self._contact.address)) is None:
            if self._contact.host != host():
                raise _StoppedError
            if time.monotonic() > give_up:
                raise TimeoutError("timed out")
            # A restart takes its lock before the old daemon goes, and keeps it for the new one.
            locks = (f"{self._folder}/{name}" for name in (LOCK_FILE, RESTART_LOCK_FILE, LOCK_FILE))
            if not (any(map(_is_locked, locks)) or (starter and _runs(starter))):
                # An orderly stop removes the contact file before it gives up the lock.
                self._contact = _Contact(self._folder, self._agent, self._event)
                if starter or not (self._is_prompt() or self._shut_gates()):
                    raise _CrashedError
                starter = _start_daemon(self._contact)
            time.sleep(_RETRY_SECONDS)
            self._contact = _Contact(self._folder, self._agent, self._event)
        return link

    def _connect_again(self) -> _socket.socket:
        """With no next daemon an edit is refused, since the last one may have meant it to wait."""
        time.sleep(_RETRY_SECONDS)
        try:
            return self._connect()
        except (_StoppedError, _CrashedError):
            raise ConnectionError("it has hung up") from None

    def _header(self) -> bytes:
        environment = "\0".join(f"{name}={value}" for name, value in os.environ.items())
        fields = [self._agent, self._event, self._timeout, str(os.getppid()), _working_folder()]
        fields += [str(len(self._payload)), environment]
        encoded = [os.fsencode(field).hex().encode() for field in fields]
        return b" ".join([GREETING, self._contact.token, *encoded]) + b"\n"

    def _ask(self, link: _socket.socket) -> bytes:
        """The daemon sends `answer REPLY`, perhaps after `wait SECONDS REPLY_IF_IT_IS_LOST`."""
        link.settimeout(self._seconds_left(_REPLY_SECONDS))
        try:
            link.sendall(self._header() + self._payload)
            if not link.recv(1, _socket.MSG_PEEK):
                raise ConnectionError
        except ConnectionError:
            raise _UnheardError("it has hung up") from None
        received = b""
        while chunk := link.recv(1 << 20):
            received += chunk
            while b"\n" in chunk and b"\n" in received:
                line, _, received = received.partition(b"\n")
                word, _, rest = line.partition(b" ")
                if word == b"answer":
                    return rest
                if word == b"wait":
                    seconds, _, self._refusal = rest.partition(b" ")
                    link.settimeout(float(seconds))
        raise ConnectionError("it has hung up")


def _open(address: str | int) -> _socket.socket | None:
    link = _socket.socket(_socket.AF_INET if isinstance(address, int) else _socket.AF_UNIX)
    link.settimeout(1)
    if link.connect_ex(("127.0.0.1", address) if isinstance(address, int) else address):
        link.close()
        return None
    return link


def _is_locked(file: str) -> bool:
    """Whether a daemon lives. A pid would not tell, since it can be another's after a reboot."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        with open(file, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _start_daemon(contact: _Contact) -> int:
    """Return the pid of `code-preview start`. It gets none of the agent's pipes."""
    if sys.platform == "win32":
        raise _CrashedError
    variables = {**os.environ, **contact.start_variables}
    environment = {name: value for name, value in variables.items() if value}
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
    command = contact.start_command
    try:
        return os.posix_spawn(command[0], command, environment, file_actions=quiet)
    except OSError:
        raise _CrashedError from None


def _runs(child: int) -> bool:
    try:
        return os.waitpid(child, os.WNOHANG)[0] == 0
    except ChildProcessError:
        return False


def _raise_signalled(*_: object) -> None:
    _on_signals(_signal.SIG_IGN)
    raise _SignalledError("the hook was told to end")


def _on_signals(handler: object) -> None:
    for name in ("SIGHUP", "SIGINT", "SIGTERM"):
        # Windows has no SIGHUP.
        if hasattr(_signal, name):
            _signal.signal(getattr(_signal, name), handler)


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        # The agent has removed it.
        return ""


def _timeout(options: list[str]) -> str:
    words = [word for option in options for word in option.split("=")]
    return words[-1] if words[:-1] == ["--timeout"] and words[-1].isdecimal() else ""


def _payload() -> bytes:
    payload = sys.stdin.buffer.read(_MOST_BYTES)
    # The rest is read too, or the agent would get a broken pipe.
    while sys.stdin.buffer.read(1 << 20):
        continue
    return payload


def _print(reply: bytes) -> int:
    _on_signals(_signal.SIG_IGN)
    code, error, output = reply.split(b" ", 2)
    for stream, text in ((sys.stderr, bytes.fromhex(error.decode())), (sys.stdout, output)):
        stream.buffer.write(text and text + b"\n")
        stream.buffer.flush()
    return int(code)


def run(arguments: list[str], folder: str) -> int:
    """Return the exit code. `folder` is the state folder."""
    if len(arguments) < 2:
        print("usage: code-preview hook AGENT EVENT [--timeout SECONDS]", file=sys.stderr)
        return 0
    agent, event, *options = arguments
    try:
        call = _Call(folder, agent, event, _timeout(options), _payload())
    except _StoppedError:
        return 0
    return call.answer()


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:], os.path.dirname(__file__)))
