"""A file that is whole on the disk before it has its name, and of which a kill leaves nothing to find."""

import os
import secrets
import shutil
import sys
from contextlib import suppress
from pathlib import Path

STAGING_PREFIX = ".writing-"
_OPEN_FILES = Path("/proc/self/fd")


class Staged:
    """The file for `path`, with the permissions of any new file in that folder.

    On Linux it has no name at all, so the system removes it however the process ends. Elsewhere, and on network
    drives that cannot do so, it has a hidden name, which the next `sweep` of the folder removes.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._hidden = path.with_name(f"{STAGING_PREFIX}{secrets.token_hex(8)}")
        unnamed = _open_unnamed(path.parent)
        self._has_name = unnamed is None
        self._stream = self._hidden.open("xb", buffering=0) if unnamed is None else os.fdopen(unnamed, "wb", 0)
        _hold(self._stream.fileno())

    def write(self, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            rest = rest[self._stream.write(rest) :]
        os.fsync(self._stream.fileno())

    def publish(self) -> None:
        """Give it its name. A file that has that name is replaced in one step."""
        if not self._has_name:
            replacing, descriptor = os.path.lexists(self.path), self._stream.fileno()
            # Only with a `dir_fd`, which an absolute path ignores, does Python follow the link to the open file.
            os.link(_OPEN_FILES / str(descriptor), self._hidden if replacing else self.path, src_dir_fd=descriptor)
            if not replacing:
                return
        self._stream.close()  # Windows renames no open file
        self._hidden.replace(self.path)

    def close(self) -> None:
        self._stream.close()
        self._hidden.unlink(missing_ok=True)


def sweep(folder: Path) -> None:
    """Remove what killed writers have left in `folder`, and nothing that is being written now."""
    for path in folder.glob(f"{STAGING_PREFIX}*"):
        if path.is_dir():  # as 0.2.0 made them
            shutil.rmtree(path, ignore_errors=True)
            continue
        with suppress(OSError):
            with path.open("r+b") as stream:
                is_abandoned = _hold(stream.fileno())
            if is_abandoned:
                path.unlink()


def _open_unnamed(folder: Path) -> int | None:
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _hold(descriptor: int) -> bool:
    """Lock an open file. False if another holds it. Windows needs no lock: it deletes no open file."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)  # some network drives have no locks
    return True
