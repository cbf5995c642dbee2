"""Keep memory flat over a day's patients. Left alone, glibc holds on to several patients' worth of freed arrays."""

import ctypes
import os
import platform
from contextlib import suppress

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """So that what one thread frees, the next can use. Call before starting threads."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def memory_gb() -> float:
    """All that the computer has."""
    with suppress(AttributeError, ValueError, OSError):
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    return 8  # Windows has no sysconf
