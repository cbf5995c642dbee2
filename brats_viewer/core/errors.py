"""Failures that the user can act on."""

import errno
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# torch, ITK, VTK and Python's threads have no exception of their own for it.
_SIGNS_OF_NO_MEMORY = (
    "can't allocate memory",
    "not enough memory",
    "failed to allocate memory",
    "bad_alloc",
    "can't start new thread",
    "failed to map segment",
)


class InputError(Exception):
    """Something that the user supplied cannot be used. The message names the cause and is shown as it is."""

    def __reduce__(self) -> tuple[Any, ...]:
        """So that any subclass crosses to another process, whatever its `__init__` takes.

        An attribute that cannot, such as a series with its open files, arrives as None.
        """
        attributes = {name: value if survives_pickling(value) else None for name, value in vars(self).items()}
        return _rebuilt, (type(self), self.args), attributes


class OutOfMemory(InputError):
    def __init__(self) -> None:
        super().__init__(
            "There is not enough memory for these scans. Close other programs, analyse fewer patients at a time, "
            "or use a computer with more memory."
        )


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def describe(error: BaseException) -> str:
    """For the user."""
    if isinstance(error, InputError):
        return str(error)
    return str(OutOfMemory()) if _is_out_of_memory(error) else f"Unexpected {type(error).__name__}: {error}"


@contextmanager
def explaining_no_memory() -> Iterator[None]:
    """For a command's boundary: raises `OutOfMemory` in place of each library's own way of saying so."""
    try:
        yield
    except (MemoryError, RuntimeError, OSError, ImportError) as error:
        if _is_out_of_memory(error):
            raise OutOfMemory from error
        raise


def survives_pickling(value: object) -> bool:
    try:
        pickle.loads(pickle.dumps(value))
    except (pickle.PickleError, TypeError, AttributeError, ValueError, RecursionError):
        return False
    return True


def _is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    return any(sign in str(error).lower() for sign in _SIGNS_OF_NO_MEMORY)


def _rebuilt(kind: type[InputError], arguments: tuple[object, ...]) -> InputError:
    return kind.__new__(kind, *arguments)
