"""The models that this computer has, or could have."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.paths import RESOURCES, data_folder
from brats_viewer.segmentation.models.cards import Card, Network, built_in_texts

AUTO, ACCURATE = "auto", "accurate"
FORMAT_VERSION = 1
DETAILS_KEY = "brats_viewer"
"""Of the JSON in a weights file's metadata."""
TRAINED_FILE = "model.safetensors"
"""In the folder of a training run."""


def models_folder() -> Path:
    return data_folder() / "models"


def place_for(name: str) -> Path:
    """Where a model that does not ship is kept."""
    return models_folder() / (name if name == Network.CASCADE else f"{name}.safetensors")


def built_in_cards() -> dict[str, Card]:
    cards = {}
    for name, texts in built_in_texts().items():
        weights = place_for(name) if "how_to_get" in texts else RESOURCES / "models" / f"{name}.safetensors"
        cards[name] = (
            Card(name, network=None, weights=None, **texts)
            if name == ACCURATE
            else Card(name, network=Network(name), weights=weights, **texts)
        )
    return cards


def all_cards() -> dict[str, Card]:
    """By name. A damaged file is left out; choosing it by name tells what is wrong."""
    cards = built_in_cards()
    for path in sorted(models_folder().glob("*.safetensors")):
        with suppress(InputError):
            cards[path.stem] = cards.get(path.stem) or card_in(path, path.stem)
    return cards


def find_card(model: str) -> Card:
    """`model` is a name, or else the weights file or folder of a training run."""
    name, path = model.lower(), Path(model).expanduser()
    if card := built_in_cards().get(name):
        return card
    if path.name == model and place_for(name).is_file():
        return card_in(place_for(name), name)
    if (path / TRAINED_FILE).is_file():
        return card_in(path / TRAINED_FILE, path.resolve().name)
    if path.is_file():
        return card_in(path, path.stem)
    raise InputError(f"The model '{model}' is not one of {', '.join(all_cards())}.")


def installed_card(model: str) -> Card:
    card = find_card(model)
    if not card.is_installed:
        raise InputError(f"The model '{card.name}' is not installed. {card.how_to_get}")
    return card


def card_in(path: Path, name: str) -> Card:
    try:
        return Card.from_details(name, path.resolve(), details_in(path))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"The description in {path.name} is damaged.") from error


def details_in(path: Path) -> dict[str, Any]:
    """Bare weights are known by their tensors' names."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            stored, names = (file.metadata() or {}).get(DETAILS_KEY), file.keys()
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path.name} is not a safetensors file, or it is damaged.") from error
    if stored is None:
        for network, tensor in {Network.UNET: "enter.0.0.weight", Network.PIXELNET: "stages.0.0.0.weight"}.items():
            if tensor in names:
                return {"network": network}
        raise InputError(f"{path.name} holds neither this program's U-Net nor its PixelNet.")
    details = json.loads(stored)
    if details["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path.name} was written by a newer BraTS Viewer.")
    return details


def remove_model(name: str) -> None:
    """Only the program's own copy goes."""
    place = place_for(name.lower())
    if place.parent != models_folder() or not place.exists():
        removable = ", ".join(card.name for card in all_cards().values() if card.is_removable) or "there is none"
        raise InputError(f"'{name}' is not a fetched or imported model ({removable}).")
    try:
        shutil.rmtree(place) if place.is_dir() else place.unlink()
    except OSError as error:
        raise InputError(f"The model cannot be removed: {error.strerror}.") from error
