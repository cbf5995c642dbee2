"""The segmentation models that this computer has, or could have."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import NESTED_REGIONS, Region
from brats_viewer.runtime.model_library import SUFFIX, ModelLibrary
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.segmentation.models import NAMES_OF_THE_DEFAULT
from brats_viewer.segmentation.models.cards import Card, Network, built_in_texts

DEFAULT_MODEL = "unet"
FORMAT_VERSION = 2
"""Version 1 had no `version` and no `settings`, which remain optional."""
DETAILS_KEY = "brats_viewer"
"""Of the JSON in a weights file's metadata."""
TRAINED_FILE = "model.safetensors"
"""In the folder of a training run."""

Shapes = dict[str, list[int]]


def _built_in_files() -> dict[str, Path]:
    return {
        name: place_for(name) if "how_to_get" in texts else RESOURCES / "models" / f"{texts['network']}{SUFFIX}"
        for name, texts in built_in_texts().items()
    }


_LIBRARY = ModelLibrary("model", "models", _built_in_files)


def models_folder() -> Path:
    return _LIBRARY.folder


def place_for(name: str) -> Path:
    """Where the model called `name` is kept, unless it ships."""
    return models_folder() / name if name == Network.CASCADE else _LIBRARY.own_file(name)


def all_cards() -> dict[str, Card]:
    """By name. A damaged file is left out; choosing it by name tells what is wrong."""
    cards = {}
    for name in _LIBRARY.files():
        with suppress(InputError):
            cards[name] = find_card(name)
    return cards


def find_card(model: str) -> Card:
    """`model` is a name, "auto" for the default, or else the weights file or folder of a training run."""
    model = DEFAULT_MODEL if model.lower() in NAMES_OF_THE_DEFAULT else model
    run = Path(model).expanduser()
    if model.casefold() not in _LIBRARY.files() and os.path.isfile(run / TRAINED_FILE):  # noqa: PTH113
        return card_in(run / TRAINED_FILE, run.resolve().name)
    name, path = _LIBRARY.locate(model)
    if path != _built_in_files().get(name):
        return card_in(path, name)
    return Card.decoded(name, path, built_in_texts()[name], imported=False)


def installed_card(model: str) -> Card:
    """As `find_card`, but raises `InputError` if the weights of `model` are not on this computer."""
    card = find_card(model)
    if not card.is_installed:
        raise InputError(f"The model '{card.name}' is not installed. {card.how_to_get}")
    return card


def card_in(path: Path, name: str) -> Card:
    """Of the site's model in the file at `path`. Settings that it does not state are those of its kind of network."""
    try:
        details, shapes = _header(path)
        built_in = built_in_texts()[Network(details["network"])]
        stored = {
            "summary": f"Weights for the {built_in['title']} that came without a description.",
            **details,
            "title": f"{name}, a site's own {built_in['title']}",
            "settings": built_in["settings"] | details.get("settings", {}) | _built_as(details["network"], shapes),
        }
        for key in ("search", "limits"):
            stored["settings"][key] = built_in["settings"][key] | stored["settings"][key]
        return Card.decoded(name, path.resolve(), stored, imported=True)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"The description in {path.name} is damaged, or its weights do not fit it.") from error


def details_in(path: Path) -> dict[str, Any]:
    """What the weights file at `path` says about itself."""
    return _header(path)[0]


def _header(path: Path) -> tuple[dict[str, Any], Shapes]:
    """Bare weights are known by their tensors' names."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            stored = (file.metadata() or {}).get(DETAILS_KEY)
            shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path.name} is not a safetensors file, or it is damaged.") from error
    if stored is None:
        for network, tensor in {Network.UNET: "enter.0.0.weight", Network.PIXELNET: "stages.0.0.0.weight"}.items():
            if tensor in shapes:
                return {"network": network}, shapes
        raise InputError(f"{path.name} holds neither this program's U-Net nor its PixelNet.")
    details = json.loads(stored)
    if details["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path.name} was written by a newer BraTS Viewer.")
    return details, shapes


def _built_as(network: str, shapes: Shapes) -> dict[str, Any]:
    """The settings that the tensors' shapes give. Only the U-Net comes in several sizes."""
    if network != Network.UNET:
        return {key: built_in_texts()[network]["settings"][key] for key in ("architecture", "outputs")}
    outputs = (*NESTED_REGIONS, Region.CAVITY)[: shapes["coarse_head.bias"][0]]
    widths = [shapes[f"enter.{level}.0.weight"][0] for level in range(4)]
    return {"architecture": {"widths": widths}, "outputs": [region.key for region in outputs]}


def remove_model(name: str) -> None:
    """Delete the fetched or imported model called `name`. Only the program's own copy goes."""
    place = place_for(name.lower())
    if place.parent != models_folder() or not place.exists():
        removable = ", ".join(card.name for card in all_cards().values() if card.is_removable) or "there is none"
        raise InputError(f"'{name}' is not a fetched or imported model ({removable}).")
    try:
        shutil.rmtree(place) if place.is_dir() else place.unlink()
    except OSError as error:
        raise InputError(f"The model cannot be removed: {error.strerror}.") from error
