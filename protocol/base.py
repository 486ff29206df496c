"""What every model shares: strict parsing into frozen values, and readable failures."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from protocol.limits import NAME_CHARACTERS


class Model(BaseModel):
    """A frozen, strictly parsed message. Unknown fields are ignored, since peers add them."""

    model_config = ConfigDict(frozen=True, strict=True, hide_input_in_errors=True)

    def wire(self) -> dict[str, Any]:
        # An absent value is left out: Claude Code ignores a message with a null where it expects
        # a number, and in Lua a null arrives as vim.NIL, which is true.
        return self.model_dump(by_alias=True, exclude_none=True)


class CamelModel(Model):
    """A model whose fields are spelled in camelCase on the wire."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Empty(Model):
    """No parameters, or no result."""


def _encodable(text: str) -> str:
    # JSON can spell half a surrogate pair, which no file or editor can hold.
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"character {error.start} is a lone surrogate or invalid UTF-8") from None
    return text


def _short(text: str) -> str:
    if len(text) > NAME_CHARACTERS:
        raise ValueError(f"longer than the limit of {NAME_CHARACTERS:,} characters")
    return text


def _path(text: str) -> str:
    if not text or "\0" in text:
        raise ValueError("a path cannot be empty or hold a NUL")
    return text


Text = Annotated[str, AfterValidator(_encodable)]
ShortText = Annotated[Text, AfterValidator(_short)]
PathText = Annotated[ShortText, AfterValidator(_path)]


def describe(error: ValidationError) -> str:
    """Name each field at fault. Values are left out, as they may be file contents."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'value'}: "
        f"{problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors(include_input=False)[:10]
    )
