"""The survival models that can be chosen."""

from pathlib import Path

from brats_viewer.core.errors import InputError
from brats_viewer.survival.choice import DEFAULT_MODEL, SurvivalChoice


def checked_choice(model: str | Path = DEFAULT_MODEL, hidden: bool = False) -> SurvivalChoice:
    """Raises `InputError` for a model that cannot be loaded, so that a command can stop before its slow work."""
    if model != DEFAULT_MODEL:
        raise InputError(f"There is no survival model '{model}'.")
    return SurvivalChoice(str(model), hidden)
