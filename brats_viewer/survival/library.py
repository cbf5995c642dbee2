"""The survival models that can be chosen: those that ship, those that the user trained, or any model's file."""

import os
import re
from functools import lru_cache
from pathlib import Path

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.paths import RESOURCES, data_folder
from brats_viewer.survival.choice import DEFAULT_MODEL, SurvivalChoice
from brats_viewer.survival.model import Model
from brats_viewer.survival.storage import read_model

SUFFIX = ".safetensors"
SHIPPED = {
    DEFAULT_MODEL: "Default (three cohorts)",
    "svc-ensemble": "Suter et al. (demonstration)",
    "ann": "Islam et al. (demonstration)",
}


def shipped_file(name: str) -> Path:
    return RESOURCES / "models" / f"survival-{name}{SUFFIX}"


def user_file(name: str) -> Path:
    """Where the user's model of that name is kept."""
    if name.casefold() in SHIPPED:
        raise InputError(f"'{name}' is the name of a model that ships. Choose another.")
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise InputError(f"A model's name has up to 60 letters, digits, spaces, dots and hyphens, unlike '{name}'.")
    return _user_folder() / f"{name}{SUFFIX}"


def model_files() -> dict[str, Path]:
    """By name, the shipped ones first."""
    own = {path.stem: path for path in sorted(_user_folder().glob(f"*{SUFFIX}")) if path.stem not in SHIPPED}
    return {name: shipped_file(name) for name in SHIPPED} | own


def load_model(model: str) -> Model:
    """`model` is a name or a file. It is read again only when the file has changed."""
    name, path = _locate(model)
    return _read(path, name, path.stat().st_mtime_ns)


def checked_choice(model: str | Path = DEFAULT_MODEL, hidden: bool = False) -> SurvivalChoice:
    """Raises `InputError` for a model that cannot be loaded, so that a command can stop before its slow work."""
    load_model(str(model))
    name, path = _locate(str(model))
    return SurvivalChoice(name if model_files().get(name) == path else str(path), hidden)


def _user_folder() -> Path:
    return data_folder() / "survival-models"


def _locate(model: str) -> tuple[str, Path]:
    if model.casefold() in SHIPPED:
        return model.casefold(), shipped_file(model.casefold())
    files = model_files()
    path = files.get(model) or Path(model).expanduser().absolute()
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"There is no survival model '{model}'. Give a model's file, or one of: {', '.join(files)}.")
    return path.stem, path


@lru_cache(8)
def _read(path: Path, name: str, modified: int) -> Model:
    return read_model(path, name)
