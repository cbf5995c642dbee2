"""Run a model on the best device that there is. The device decides the time that it takes, and nothing else."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import NESTED_REGIONS, Region
from brats_viewer.core.study import Sequence
from brats_viewer.runtime.devices import choose_device, on_device_or_cpu
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.arrays import Array, as_numpy
from brats_viewer.segmentation.inputs import Inputs
from brats_viewer.segmentation.models.cards import Card, Network, file_sha256
from brats_viewer.segmentation.models.library import installed_card
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.segmentation.prediction import Prediction

DEVICE_TITLES = {"cpu": "CPU", "cuda": "GPU", "mps": "Apple GPU"}
_NEED_EVERY_SEQUENCE = (Network.CASCADE, Network.MONAI)
_MOST_LOADED = 8
_loaded: dict[tuple[Path, str, str], Any] = {}
"""Networks by file, hash and device."""


def warm_up(options: SegmentationOptions, progress: Progress) -> None:
    """Load the network that `options` choose before it is needed."""
    _network(installed_card(options.model), choose_device(options.device))


def check(card: Card, progress: Progress) -> None:
    """Raises `InputError` unless the weights of `card` load."""
    _module(card, "cpu").load(card, "cpu")


def predict(
    images: dict[Sequence, np.ndarray],
    ceilings: dict[Sequence, float],
    options: SegmentationOptions,
    progress: Progress,
) -> Prediction:
    """Run the model that `options` choose. If a GPU fails, the same model runs on the CPU.

    `images` are cropped to the brain, in LPS order at 1 mm; `ceilings` are their 99.97th percentiles.
    """
    card, device = installed_card(options.model), choose_device(options.device)
    _check_sequences(card, images)
    return on_device_or_cpu(
        lambda device: predict_on(device, card, images, ceilings, progress), device, progress, _loaded.clear
    )


def predict_on(
    device: str, card: Card, images: dict[Sequence, np.ndarray], ceilings: dict[Sequence, float], progress: Progress
) -> Prediction:
    """Run the model of `card` on `device`. `images` and `ceilings` are those of `predict`."""

    def advance(done: float) -> None:
        progress(f"Outlining the tumour on the {DEVICE_TITLES[device]}", 0.2 + 0.7 * done)

    network, settings, predict_with = _network(card, device), card.settings, _module(card, device).predict
    advance(0)
    inputs = Inputs.of(images, ceilings)
    if _runs_in_numpy(card, device):
        found = predict_with(network, settings, inputs, advance)
    else:
        import torch

        from brats_viewer.runtime.precision import plain_float32

        with torch.inference_mode(), plain_float32():
            found = predict_with(network, settings, inputs.on(device), advance)
    probabilities = {}
    for region in (*NESTED_REGIONS, Region.CAVITY):
        if region in settings.outputs:
            values = _centred(found.probabilities[settings.outputs.index(region)], settings.thresholds[region])
            probabilities[region] = np.zeros(inputs.brain.shape, np.uint8)
            probabilities[region][found.box] = as_numpy((values * 255).round())
            probabilities[region] *= inputs.brain
    return Prediction(probabilities, found.disagreement, card, device)


def _check_sequences(card: Card, sequences: Collection[Sequence]) -> None:
    missing = [sequence.title for sequence in Sequence if sequence not in sequences]
    if missing and card.network in _NEED_EVERY_SEQUENCE:
        raise InputError(
            f"The model '{card.name}' needs all four sequences, and there is no {' and no '.join(missing)}. "
            "The default model works without."
        )


def _runs_in_numpy(card: Card, device: str) -> bool:
    return card.network is Network.UNET and device == "cpu"


def _module(card: Card, device: str) -> ModuleType:
    name = "unet_cpu" if _runs_in_numpy(card, device) else card.network
    return import_module(f"brats_viewer.segmentation.networks.{name}")


def _network(card: Card, device: str) -> Any:
    key = (card.weights, card.sha256, device)
    if key not in _loaded:
        if card.weights.is_file() and file_sha256(card.weights) != card.sha256:
            raise InputError(f"The weights of '{card.name}' are not those on its card. Install BraTS Viewer again.")
        if len(_loaded) == _MOST_LOADED:
            _loaded.clear()
        _loaded[key] = _module(card, device).load(card, device)
    return _loaded[key]


def _centred(probabilities: Array, threshold: float) -> Array:
    """With their odds scaled so that `threshold` becomes one half, which is where every later step looks for it."""
    if threshold == 0.5:
        return probabilities
    weighted = probabilities * (1 - threshold)
    return weighted / (weighted + (1 - probabilities) * threshold)
