"""Each of the real agents, set up so that `session start` can run it."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

from tests.agents.claude import PROGRAM, prepare
from tests.agents.gemini import Gemini
from tests.agents.model import Model
from tests.agents.opencode import OpenCode, OpenCode2
from tests.agents.patchers import TRUSTING, Codex, Copilot
from tests.agents.pi import Pi


class Ready(NamedTuple):
    """`command` lacks only its first prompt. `dialog` is typed to open one of its menus."""

    command: list
    env: dict
    model: Any
    dialog: str


def _claude(world, _):
    model = world.enter_context(closing(Model()))
    return Ready([PROGRAM], prepare(world, model), model, "/model")


def _codex(world, _):
    codex = Codex(world)
    command = [PROGRAM.with_name("codex"), TRUSTING, "-c", 'model_verbosity="low"']
    return Ready(command, codex.env, codex.model, "/model")


def _copilot(world, cache):
    copilot = Copilot(world, cache)
    return Ready([PROGRAM.with_name("copilot"), "-i"], copilot.env, copilot.model, "/theme")


def _gemini(world, _):
    gemini = Gemini(world)
    return Ready([PROGRAM.with_name("gemini"), "-i"], gemini.env, gemini.model, "/model")


def _opencode(world, _):
    opencode = OpenCode(world)
    command = [PROGRAM.with_name("opencode"), "--prompt"]
    return Ready(command, opencode.env, opencode.model, "/models")


def _opencode2(world, _):
    opencode = OpenCode2(world)
    command = [opencode.program, "--prompt"]
    return Ready(command, opencode.env, opencode.model, "/models")


def _pi(world, _):
    pi = Pi(world)
    return Ready([pi.program], pi.env, pi.model, "/model")


SET_UP: dict[str, Callable[..., Ready]] = {
    "claude": _claude,
    "codex": _codex,
    "copilot": _copilot,
    "gemini": _gemini,
    "opencode": _opencode,
    "opencode2": _opencode2,
    "pi": _pi,
}
