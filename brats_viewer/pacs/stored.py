"""The private, versioned JSON files of this package, and names for what a server sends."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.paths import data_folder
from brats_viewer.runtime.staging import Staged

T = TypeVar("T")


def pacs_folder() -> Path:
    return data_folder() / "pacs"


def safe_name(*texts: str) -> str:
    """A file name that stands for `texts` and holds none of them. Digits only, so that intake reads nothing into it."""
    digest = hashlib.sha256(json.dumps(texts).encode()).digest()
    return f"{int.from_bytes(digest[:10]):025}"


def read_stored(path: Path, version: int, decode: Callable[[dict[str, Any]], T], default: T) -> T:
    """`default` if there is no file. One that is damaged or newer than `version` is refused, and so never replaced."""
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > version:
            raise InputError(f"{path} is from a newer release of BraTS Viewer. Use that release.")
        return decode(content)
    except FileNotFoundError:
        return default
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged. Restore it from a backup, or move it away to start afresh.") from error


def write_stored(path: Path, version: int, content: dict[str, Any]) -> None:
    """In one step. Call it within `changing`."""
    with closing(Staged(path)) as staged:
        staged.write(json.dumps({"format_version": version, **content}, indent=1).encode())
        staged.publish()


@contextmanager
def changing(path: Path) -> Iterator[None]:
    """Be the only one, of all windows and commands, who reads and rewrites `path`."""
    try:
        for folder in (pacs_folder(), path.parent):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            yield
    except OSError as error:
        raise InputError(f"Cannot write to {path.parent}: {error.strerror}.") from error
