"""Sets up the daemon's Python so that one large edit neither delays others nor stays in memory."""

import ctypes
import gc
import sys

_SWITCH_SECONDS = 0.001
_LARGE_BYTES = 4 << 20
# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def tune() -> None:
    """Call this once, when the daemon's modules are loaded."""
    # While a thread computes, the event loop waits this long after each of its system calls.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A full collection stops every thread, and would spend most of its time on the modules.
    gc.freeze()
    # Left alone, glibc raises both thresholds to the largest block that was freed, and then keeps
    # such blocks for each thread. Other C libraries lack the function.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        mallopt(_M_TRIM_THRESHOLD, _LARGE_BYTES)
