"""The survival models that can be chosen: those that ship, those that the user trained, or any model's file."""

import re
from pathlib import Path

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.model_library import SUFFIX, ModelLibrary, remembered
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.survival.choice import DEFAULT_MODEL, SurvivalChoice
from brats_viewer.survival.model import Model
from brats_viewer.survival.storage import read_model

SHIPPED = {
    DEFAULT_MODEL: "Default (three cohorts)",
    "svc-ensemble": "Suter et al. (demonstration)",
    "ann": "Islam et al. (demonstration)",
}


def shipped_file(name: str) -> Path:
    return RESOURCES / "models" / f"survival-{name}{SUFFIX}"


_LIBRARY = ModelLibrary("survival model", "survival-models", lambda: {name: shipped_file(name) for name in SHIPPED})
_read = remembered(read_model)


def user_file(name: str) -> Path:
    """Where the user's model of that name is kept."""
    if name.casefold() in SHIPPED:
        raise InputError(f"'{name}' is the name of a model that ships. Choose another.")
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise InputError(f"A model's name has up to 60 letters, digits, spaces, dots and hyphens, unlike '{name}'.")
    return _LIBRARY.own_file(name)


def model_files() -> dict[str, Path]:
    """By name, the shipped ones first."""
    return _LIBRARY.files()


def load_model(model: str) -> Model:
    """`model` is a name or a file. It is read again only when the file has changed."""
    name, path = _LIBRARY.locate(model)
    return _read(path, name)


def checked_choice(model: str | Path = DEFAULT_MODEL, hidden: bool = False, in_dicom: bool = False) -> SurvivalChoice:
    """Raises `InputError` for a model that cannot be loaded, so that a command can stop before its slow work."""
    load_model(str(model))
    name, path = _LIBRARY.locate(str(model))
    return SurvivalChoice(name if model_files().get(name) == path else str(path), hidden, in_dicom)
