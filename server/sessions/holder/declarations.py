"""Loads pyghostty with its C declarations parsed already.

pyghostty parses them at each import, which takes 0.3 seconds and 7 MiB. cffi can write the result
as a module, so that is done once and kept, as Python keeps bytecode.
"""

import io
import marshal
import os
import sys
import zlib
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import _cffi_backend

# `renewal` calls this function of the C library.
_OURS = "void *signal(int, void (*)(int));"


class _Parsed(_cffi_backend.FFI):  # type: ignore[misc]
    """What pyghostty takes for a new FFI. It has every declaration, and so ignores them."""

    def cdef(self, _source: str) -> None:
        return


def _file(state_folder: str) -> Path:
    """Beside our bytecode, or in the state folder if the install cannot be written to."""
    spec = find_spec("pyghostty")
    assert spec and spec.origin
    source = Path(spec.origin).with_name("_cdef.py").read_bytes() + _OURS.encode()
    versions = f"{zlib.crc32(source):x}-{_cffi_backend.__version__}.{sys.implementation.cache_tag}"
    cache = Path(__file__).with_name("__pycache__")
    return Path(cache if os.access(cache, os.W_OK) else state_folder, f"ghostty-{versions}.marshal")


def _write(file: Path) -> None:
    from cffi import recompiler
    from pyghostty import ffi

    from server.system import paths

    ffi.cdef(_OURS)
    with redirect_stdout(io.StringIO()):
        recompiler.make_py_source(ffi, "ghostty", source := io.StringIO())
    call = source.getvalue().partition("_cffi_backend.FFI")[2]
    paths.write_private(file, marshal.dumps(compile(f"FFI{call}", "ghostty", "eval")), 0o644)


def load(state_folder: str) -> None:
    """Call this before anything imports pyghostty."""
    if not (file := _file(state_folder)).exists():
        # A child does it, since a process never gives back the parser's memory.
        if not (child := os.fork()):
            _write(file)
            os._exit(0)
        os.waitpid(child, 0)
    parsed = eval(marshal.loads(file.read_bytes()), {"FFI": _Parsed})
    stand_in: Any = SimpleNamespace(FFI=lambda: parsed)
    sys.modules["cffi"] = stand_in
