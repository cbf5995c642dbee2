"""Run a model on the best device that there is."""

import math
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import NESTED_REGIONS, Region
from brats_viewer.core.study import Sequence
from brats_viewer.runtime.precision import precision_on
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.inputs import Inputs
from brats_viewer.segmentation.models.cards import Card, file_sha256
from brats_viewer.segmentation.models.plan import Plan, plan_for
from brats_viewer.segmentation.networks import part
from brats_viewer.segmentation.options import SegmentationOptions

DEVICE_TITLES = {"cpu": "CPU", "cuda": "GPU", "mps": "Apple GPU"}
_MOST_LOADED = 8
_loaded: dict[tuple[Path | None, str, str, torch.dtype], Any] = {}
"""Networks by file, hash, device and precision."""


def warm_up(options: SegmentationOptions, progress: Progress) -> None:
    """Load the networks before they are needed."""
    device = choose_device(options.device)
    for card in plan_for(options.model, device).shares:
        _network(card, device)


def check(card: Card, progress: Progress) -> None:
    """Raises `InputError` unless the weights load."""
    _module(card.network).load(card, "cpu", torch.float32)


def predict(
    images: dict[Sequence, np.ndarray],
    ceilings: dict[Sequence, float],
    options: SegmentationOptions,
    progress: Progress,
) -> tuple[dict[Region, np.ndarray], Plan]:
    """The probabilities of each region in 255ths, and what gave them.

    `images` are cropped to the brain, in LPS order at 1 mm; `ceilings` are their 99.97th percentiles.
    """
    plan = plan_for(options.model, choose_device(options.device), images)
    try:
        return _carry_out(plan, images, ceilings, progress), plan
    except RuntimeError as error:
        # CUDA, cuDNN and Metal each report exhausted memory in their own way, all as a RuntimeError.
        if plan.device == "cpu":
            raise
        progress(f"The GPU failed ({type(error).__name__}); changing to the CPU", 0.1)
    _loaded.clear()
    getattr(torch, plan.device).empty_cache()
    plan = plan_for(options.model, "cpu", images)
    return _carry_out(plan, images, ceilings, progress), plan


def choose_device(wanted: str) -> str:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return next(device for device, is_there in available.items() if is_there)
    if not available[wanted]:
        raise InputError(f"There is no {wanted} device that torch can use here. Choose the device auto or cpu.")
    return wanted


def _module(network: str | None) -> ModuleType:
    return import_module(f"brats_viewer.segmentation.networks.{network}")


def _network(card: Card, device: str) -> Any:
    key = (card.weights, card.sha256, device, precision_on(device))
    if key not in _loaded:
        if card.weights and card.weights.is_file() and file_sha256(card.weights) != card.sha256:
            raise InputError(f"The weights of '{card.name}' are not those on its card. Install BraTS Viewer again.")
        if len(_loaded) == _MOST_LOADED:
            _loaded.clear()
        _loaded[key] = _module(card.network).load(card, device, precision_on(device))
    return _loaded[key]


@torch.inference_mode()
def _carry_out(
    plan: Plan, images: dict[Sequence, np.ndarray], ceilings: dict[Sequence, float], progress: Progress
) -> dict[Region, np.ndarray]:
    def advance(done: float) -> None:
        progress(f"Outlining the tumour on the {DEVICE_TITLES[plan.device]}", 0.2 + 0.7 * done)

    networks = [_network(card, plan.device) for card in plan.shares]
    advance(0)
    inputs = Inputs.on(plan.device, images, ceilings)
    totals: dict[Region, torch.Tensor] = {}
    for number, (network, (card, share)) in enumerate(zip(networks, plan.shares.items(), strict=True)):
        heard = part(advance, number / len(networks), (number + 1) / len(networks))
        found = _module(card.network).predict(network, card.settings, inputs, plan.thorough, heard)
        for region, values in zip(card.settings.outputs, found, strict=True):
            values = _centred(values, card.settings.thresholds[region]).mul_(255 * share)
            totals[region] = totals[region].add_(values) if region in totals else values
    return {
        region: totals[region].round_().to(torch.uint8).mul_(inputs.brain).contiguous().cpu().numpy()
        for region in (*NESTED_REGIONS, Region.CAVITY)
        if region in totals
    }


def _centred(probabilities: torch.Tensor, threshold: float) -> torch.Tensor:
    """With their odds scaled so that `threshold` becomes one half, which is where every later step looks for it."""
    if threshold == 0.5:
        return probabilities
    # Not in place: Apple's GPU has no kernel for `logit_`.
    return probabilities.logit(1e-6).sub_(math.log(threshold / (1 - threshold))).sigmoid_()
