"""Write a set of files whole or not at all."""

import os
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from brats_viewer.core.errors import InputError

STAGING_PREFIX = ".writing-"


class AlreadyThere(InputError):
    def __init__(self, paths: list[Path]) -> None:
        super().__init__(f"{paths[0]} exists already. Choose another place, or replace it with --overwrite.")
        self.paths = paths


def check_destinations(paths: Iterable[Path], inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse an input file always, and any other existing file unless `overwrite` is set."""
    protected, existing = list(filter(os.path.exists, inputs)), []
    for path in paths:
        nearest = next(filter(os.path.exists, path.absolute().parents), path)
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            cause = "is read-only" if nearest.is_dir() else "is not a folder"
            raise InputError(f"Cannot write to {path.parent}: {nearest} {cause}. Choose another place.")
        if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises for a name that is too long
            continue
        if any(path.samefile(other) for other in protected):
            raise InputError(
                f"{path} is one of the patient's input files, which are never written. Choose another place."
            )
        if path.is_dir():
            raise InputError(f"{path} is a folder, so no file of that name can be written.")
        existing.append(path)
    if existing and not overwrite:
        raise AlreadyThere(existing)


def write_files(folder: Path, contents: dict[str, bytes], inputs: Iterable[Path], overwrite: bool) -> None:
    write_paths({folder / name: content for name, content in contents.items()}, inputs, overwrite)


def write_paths(
    contents: dict[Path, bytes], inputs: Iterable[Path], overwrite: bool, leftovers: Collection[Path] = ()
) -> None:
    """No file takes its name until all of them are on the disk; they then do so in the order given.

    `leftovers` are removed: they are of an earlier export, and would pass for part of this one.
    """
    check_destinations([*contents, *leftovers], inputs, overwrite)
    staging: dict[Path, str] = {}
    try:
        with ExitStack() as cleaning:
            for path, content in contents.items():
                if path.parent not in staging:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    folder = TemporaryDirectory(prefix=STAGING_PREFIX, dir=path.parent)
                    staging[path.parent] = cleaning.enter_context(folder)
                with Path(staging[path.parent], path.name).open("wb") as stream:
                    stream.write(content)
                    stream.flush()
                    os.fsync(stream.fileno())
            for path in leftovers:
                path.unlink(missing_ok=True)
            for path in contents:
                Path(staging[path.parent], path.name).replace(path)
    except OSError as error:
        raise InputError(f"Cannot write to {path.parent}: {error.strerror}.") from error
