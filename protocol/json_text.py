"""Reads a peer's JSON, after making sure that doing so is cheap."""

import json
import re

from protocol.errors import LimitError, ParseError
from protocol.limits import MESSAGE_DEPTH, MESSAGE_VALUES

_PUNCTUATION = re.compile(r'["\[\]{},]')
_DECODER = json.JSONDecoder()


def _check_shape(text: str) -> None:
    """Walk the punctuation outside strings. Judging the syntax is left to the parser."""
    position = depth = values = strings = 0
    while (found := _PUNCTUATION.search(text, position)) and depth >= 0:
        sign = found[0]
        position = found.end()
        if sign == '"':
            position = _DECODER.raw_decode(text, found.start())[1]
            strings += 1
        elif sign in "]}":
            depth -= 1
        else:
            # A value follows an opening bracket or a comma.
            values += 1
            depth += sign != ","
        if depth > MESSAGE_DEPTH:
            raise LimitError(f"The JSON is nested past the limit of {MESSAGE_DEPTH} levels")
        # Valid JSON has at most two strings for each value. The second test stops broken JSON.
        if values > MESSAGE_VALUES or strings > 2 * MESSAGE_VALUES:
            raise LimitError(f"The JSON is past the limit of {MESSAGE_VALUES:,} values a message")


def load(frame: str | bytes) -> object:
    try:
        text = frame if isinstance(frame, str) else frame.decode()
        _check_shape(text)
        return json.loads(text)
    except UnicodeDecodeError as error:
        raise ParseError(f"Invalid JSON: byte {error.start} is not UTF-8") from None
    except ValueError as error:
        raise ParseError(f"Invalid JSON: {error}") from None
