"""JSON-RPC 2.0 messages, as MCP uses them: no batches, and parameters by name."""

import json
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, PlainValidator, ValidationError

from protocol.base import Model, describe
from protocol.errors import CallError, InvalidParamsError, InvalidRequestError, ParseError

M = TypeVar("M", bound=Model)


def _request_id(value: object) -> int | str:
    if isinstance(value, int | str) and not isinstance(value, bool):
        return value
    raise ValueError("must be a string or an integer")


RequestId = Annotated[int | str, PlainValidator(_request_id, json_schema_input_type=int | str)]


class Notification(Model):
    jsonrpc: Literal["2.0"]
    method: str
    params: dict[str, Any] | None = None


class Request(Notification):
    id: RequestId


class Failure(Model):
    code: int
    message: str


class Response(Model):
    jsonrpc: Literal["2.0"]
    id: RequestId | None
    result: dict[str, Any] | None = None
    error: Failure | None = None


class Cancelled(Model):
    request_id: RequestId = Field(alias="requestId")


class MalformedMessageError(InvalidRequestError):
    """Keeps the id, if one could be read, so that the caller can match the error to its call."""

    def __init__(self, message: str, request_id: int | str | None = None) -> None:
        super().__init__(message)
        self.request_id = request_id


def parse(frame: str | bytes) -> Request | Notification | Response:
    try:
        raw = json.loads(frame)
    except RecursionError:
        raise ParseError("Invalid JSON: nested too deeply") from None
    except ValueError as error:
        raise ParseError(f"Invalid JSON: {error}") from None
    if not isinstance(raw, dict):
        raise MalformedMessageError("A message must be one JSON object; batches are not supported")
    try:
        if "method" not in raw and ("result" in raw or "error" in raw):
            return Response.model_validate(raw)
        return (Request if "id" in raw else Notification).model_validate(raw)
    except ValidationError as error:
        request_id = raw.get("id") if type(raw.get("id")) in (int, str) else None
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
    return _frame(id=request_id, error=Failure(code=error.code, message=str(error)).wire())
