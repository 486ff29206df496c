import asyncio
import json

import pytest
from structlog.testing import capture_logs

from protocol import jsonrpc
from protocol.base import Empty
from protocol.limits import CALLS_IN_FLIGHT
from server.system.rpc import Dispatcher, Later, Methods

methods = Methods()


async def fail():
    raise KeyError("SECRET")


@methods.add("fail", Empty)
async def _fail(_, __):
    return await fail()


@methods.add("fail later", Empty)
async def _fail_later(_, __):
    return Later(fail)


@methods.add("wait", Empty)
async def _wait(started, _):
    started.put_nowait(answer := asyncio.get_running_loop().create_future())
    return Later(lambda: answer)


async def serve(names, context=None):
    """Make one call for each name, and return the replies."""
    replies = []

    async def send(frame):
        replies.append(json.loads(frame))

    async def frames():
        for number, name in enumerate(names):
            yield jsonrpc.request(number, name, Empty())
        while len(replies) < len(names):
            await asyncio.sleep(0)

    await Dispatcher(methods, send).serve(context, frames())
    return replies


async def test_a_fault_in_a_handler_still_gets_its_call_an_answer():
    with capture_logs() as logged:
        replies = await serve(["fail", "fail later", "fail"])

    error = {"code": -32603, "message": "Internal error (KeyError); see the daemon's log"}
    assert sorted((r["id"], r["error"]) for r in replies) == [(n, error) for n in range(3)]
    assert [entry["event"] for entry in logged] == ["call failed"] * 3


async def test_a_connection_is_not_read_while_too_many_calls_wait():
    started = asyncio.Queue()
    serving = asyncio.create_task(serve(["wait"] * (CALLS_IN_FLIGHT + 1), started))
    answers = [await started.get() for _ in range(CALLS_IN_FLIGHT)]
    for _ in range(20):
        await asyncio.sleep(0)
    assert started.empty()

    answers.pop().set_result(Empty())

    for answer in [*answers, await started.get()]:
        answer.set_result(Empty())
    assert sorted(reply["id"] for reply in await serving) == list(range(CALLS_IN_FLIGHT + 1))


def test_a_name_takes_one_handler():
    with pytest.raises(ValueError, match="wait already has a handler"):
        methods.add("wait", Empty)(_wait)
