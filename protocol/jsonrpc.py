"""JSON-RPC 2.0 messages, as MCP uses them: no batches, and parameters by name."""

import json
from typing import Annotated, Any, Literal, TypeGuard, TypeVar

from pydantic import Field, PlainValidator, ValidationError

from protocol import json_text
from protocol.base import Model, describe
from protocol.errors import CallError, InvalidParamsError, InvalidRequestError
from protocol.limits import NAME_CHARACTERS

M = TypeVar("M", bound=Model)


def _is_id(value: object) -> TypeGuard[int | str]:
    return type(value) is int or (isinstance(value, str) and len(value) <= NAME_CHARACTERS)


def _request_id(value: object) -> int | str:
    if _is_id(value):
        return value
    raise ValueError(f"must be an integer, or a string of at most {NAME_CHARACTERS:,} characters")


RequestId = Annotated[int | str, PlainValidator(_request_id, json_schema_input_type=int | str)]


class Notification(Model):
    """A call that gets no reply."""

    jsonrpc: Literal["2.0"]
    method: str
    params: dict[str, Any] | None = None


class Request(Notification):
    """A call that gets one reply, with the same id."""

    id: RequestId


class Failure(Model):
    """The error in a reply."""

    code: int
    message: str
    data: Any = None


class Response(Model):
    """A peer's reply to a request of ours."""

    jsonrpc: Literal["2.0"]
    id: RequestId | None
    result: dict[str, Any] | None = None
    error: Failure | None = None


class Cancelled(Model):
    """The parameters of `notifications/cancelled`: which request the peer has given up."""

    request_id: RequestId = Field(alias="requestId")


class MalformedMessageError(InvalidRequestError):
    """Keeps the id, if one could be read, so that the caller can match the error to its call."""

    def __init__(self, message: str, request_id: int | str | None = None) -> None:
        super().__init__(message)
        self.request_id = request_id


def parse(frame: str | bytes) -> Request | Notification | Response:
    raw = json_text.load(frame)
    if not isinstance(raw, dict):
        raise MalformedMessageError("A message must be one JSON object; batches are not supported")
    is_response = "method" not in raw and ("result" in raw or "error" in raw)
    try:
        if is_response:
            return Response.model_validate(raw)
        return (Request if "id" in raw else Notification).model_validate(raw)
    except ValidationError as error:
        if is_response:
            # Its id is one of ours. Sent back, it would pass for the answer to a call of theirs.
            raise MalformedMessageError(f"Invalid response: {describe(error)}") from None
        request_id = raw["id"] if _is_id(raw.get("id")) else None
        raise MalformedMessageError(f"Invalid request: {describe(error)}", request_id) from None


def parse_params(model: type[M], params: dict[str, Any] | None, method: str) -> M:
    try:
        return model.model_validate(params or {})
    except ValidationError as error:
        raise InvalidParamsError(f"Invalid parameters for {method}: {describe(error)}") from None


def _frame(**fields: object) -> str:
    return json.dumps({"jsonrpc": "2.0", **fields})


def request(request_id: int | str, method: str, params: Model) -> str:
    return _frame(id=request_id, method=method, params=params.wire())


def notification(method: str, params: Model) -> str:
    return _frame(method=method, params=params.wire())


def result(request_id: int | str, value: Model) -> str:
    return _frame(id=request_id, result=value.wire())


def failure(request_id: int | str | None, error: CallError) -> str:
    fields = Failure(code=error.code, message=str(error), data=error.data and error.data.wire())
    return _frame(id=request_id, error=fields.wire())
