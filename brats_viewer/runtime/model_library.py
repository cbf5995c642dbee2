"""Where models of one kind are kept, and how a user's word for one becomes its file."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.paths import data_folder

SUFFIX = ".safetensors"

T = TypeVar("T")


@dataclass(frozen=True)
class ModelLibrary:
    """`noun` is what messages call a model, `folder_name` holds the user's own in the data folder, and `built_in`
    gives the files of the others by their lower-case names.
    """

    noun: str
    folder_name: str
    built_in: Callable[[], Mapping[str, Path]]

    @property
    def folder(self) -> Path:
        return data_folder() / self.folder_name

    def own_file(self, name: str) -> Path:
        """Where the user's model called `name` is kept."""
        return self.folder / f"{name}{SUFFIX}"

    def files(self) -> dict[str, Path]:
        """By name, the built-in ones first. A user's file cannot take the name of one of those."""
        files = dict(self.built_in())
        for path in sorted(self.folder.glob(f"*{SUFFIX}")):
            files.setdefault(path.stem, path)
        return files

    def locate(self, model: str) -> tuple[str, Path]:
        """The name and file of `model`, which is a name in the library or the path of a file."""
        files = self.files()
        for name in (model, model.casefold()):
            if name in files:
                return name, files[name]
        path = Path(model).expanduser().absolute()
        if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises for a name that is too long)
            raise InputError(f"There is no {self.noun} '{model}': it is not one of {', '.join(files)}, nor a file.")
        return path.stem, path


def remembered(read: Callable[..., T]) -> Callable[..., T]:
    """`read(path, ...)`, which is called again only once the file at `path` has changed."""

    @lru_cache(16)
    def read_as_of(changed: tuple[int, int], path: Path, *arguments: object) -> T:
        return read(path, *arguments)

    def read_current(path: Path, *arguments: object) -> T:
        status = path.stat()
        return read_as_of((status.st_mtime_ns, status.st_size), path, *arguments)

    return read_current
