"""Keep memory flat over a day's patients. Left alone, glibc holds on to several patients' worth of freed arrays."""

import ctypes
import math
import platform
import sys

from brats_viewer.runtime.memory_limit import memory_limit_bytes

_M_ARENA_MAX = -8
_ASSUMED_GB = 8
# On other systems `libc_ver` would search through the whole of the program's file.
_HAS_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"


def share_one_heap() -> None:
    """So that what one thread frees, the next can use. Call before starting threads."""
    if _HAS_GLIBC:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def memory_gb() -> float:
    """All that the computer, or the container, has. Windows states no limit."""
    limit = memory_limit_bytes()
    return limit / 1e9 if math.isfinite(limit) else _ASSUMED_GB
