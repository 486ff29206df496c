"""What `install` found at a file. Afterwards the file itself no longer shows that."""

import hashlib
import json
import os
from pathlib import Path

from pydantic import ValidationError

from protocol.base import Model, describe
from server.config import ConfigError
from server.system import paths

FORMAT = 1


class _Versioned(Model):
    # A receipt without it is of version 1.
    version: int = 1


class Receipt(Model):
    """What `uninstall` needs in order to leave a file as `install` found it."""

    # The Python that the installed command names.
    program: str | None = None
    # How many of the folders above the file were made for it.
    new_folders: int = 0
    # The text of a file that was there and held no value.
    blank: str | None = None
    # The keys and the text of each container that was there and empty.
    were_empty: tuple[tuple[tuple[str, ...], str], ...] = ()


def _place(file: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(file))).hexdigest()[:32]
    return paths.state_folder() / "receipts" / f"{name}.json"


def load(file: Path) -> Receipt:
    if not (place := _place(file)).exists():
        return Receipt()
    try:
        text = place.read_bytes()
        if (version := _Versioned.model_validate_json(text).version) > FORMAT:
            raise ConfigError(f"{place} has version {version}; upgrade code-preview")
        return Receipt.model_validate_json(text)
    except ValidationError as error:
        raise ConfigError(f"{place} is damaged ({describe(error)}); delete it") from None


def save(file: Path, receipt: Receipt) -> None:
    paths.write_private(_place(file), json.dumps({"version": FORMAT, **receipt.wire()}))


def discard(file: Path) -> None:
    _place(file).unlink(missing_ok=True)
