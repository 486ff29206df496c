"""Names and reads the files through which Gemini CLI finds a daemon."""

import os
import sys
import tempfile
from pathlib import Path

from pydantic import ValidationError

from protocol.errors import FileError
from protocol.gemini import Discovery
from server.review.files import read_original
from server.system import paths


def folder() -> Path:
    """Return where a Gemini CLI with this environment looks for IDEs."""
    if sys.platform == "win32":
        return Path(tempfile.gettempdir(), "gemini", "ide")
    return Path(tempfile.gettempdir(), f"gemini-ide-{os.getuid()}")


def path(pid: int | str, port: int | str) -> Path:
    return folder() / f"gemini-ide-server-{pid}-{port}.json"


def _read(file: Path) -> Discovery | None:
    """Read a file of ours. Return None for another IDE's, which lie in the same folder."""
    try:
        discovery = Discovery.model_validate_json(read_original(str(file), None).text)
    except (FileError, ValidationError):
        return None
    return discovery if discovery.ide_info.name == paths.NAME else None


def written_by(pid: int | str) -> dict[Path, Discovery]:
    pattern = path(pid, "*")
    return {file: found for file in pattern.parent.glob(pattern.name) if (found := _read(file))}
