"""Keep memory flat over a day's patients. Left alone, glibc holds on to several patients' worth of freed arrays."""

import ctypes
import platform

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """So that what one thread frees, the next can use. Call before starting threads."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
