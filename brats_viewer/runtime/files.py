"""Write a set of files whole or not at all."""

import os
from collections.abc import Collection, Iterable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.staging import Staged, sweep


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
    for path in existing:
        try:
            path.replace(path)  # changes nothing, but Windows refuses it while Excel or a PDF viewer holds the file
        except OSError as error:
            raise _not_written(path, error) from error


def write_files(folder: Path, contents: dict[str, bytes], inputs: Iterable[Path], overwrite: bool) -> None:
    write_paths({folder / name: content for name, content in contents.items()}, inputs, overwrite)


def write_paths(
    contents: dict[Path, bytes], inputs: Iterable[Path], overwrite: bool, leftovers: Collection[Path] = ()
) -> None:
    """No file takes its name until all of them are on the disk; they then do so in the order given.

    `leftovers` are removed: they are of an earlier export, and would pass for part of this one. After a failure the
    earlier files are as they were. Not even a kill leaves earlier files beside new ones.
    """
    check_destinations([*contents, *leftovers], inputs, overwrite)
    # The last of a set may vouch for the others, so it goes first. A single file is replaced in one step.
    earlier = [] if len(contents) == 1 and not leftovers else [*reversed(contents), *leftovers]
    try:
        with ExitStack() as staging, ExitStack() as undoing:
            for path in {path.parent: path for path in contents}.values():
                path.parent.mkdir(parents=True, exist_ok=True)
                sweep(path.parent)
            staged = {}
            for path, content in contents.items():
                staged[path] = staging.enter_context(closing(Staged(path)))
                staged[path].write(content)
            kept = {}
            for path in filter(Path.exists, earlier):
                kept[path] = (path.read_bytes(), path.stat())
            for path in kept:
                path.unlink()
                undoing.callback(_put_back, path, *kept[path])
            for path in contents:
                is_new = not os.path.lexists(path)
                staged[path].publish()
                if is_new:
                    undoing.callback(path.unlink)
            undoing.pop_all()
    except OSError as error:
        raise _not_written(path, error) from error


def _put_back(path: Path, content: bytes, status: os.stat_result) -> None:
    path.write_bytes(content)
    with suppress(OSError):
        path.chmod(status.st_mode)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _not_written(path: Path, error: OSError) -> InputError:
    if isinstance(error, PermissionError) and os.path.lexists(path):
        return InputError(
            f"{path} cannot be replaced: it is locked, or open in another program such as Excel. "
            "Close it and try again. Nothing was changed."
        )
    return InputError(f"Cannot write to {path.parent}: {error.strerror}.")
