"""Run a model on the best device that there is."""

from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence
from brats_viewer.runtime.precision import precision_on
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.inputs import Inputs
from brats_viewer.segmentation.models.cards import Card
from brats_viewer.segmentation.models.plan import Plan, plan_for
from brats_viewer.segmentation.networks import part
from brats_viewer.segmentation.options import SegmentationOptions

DEVICE_TITLES = {"cpu": "CPU", "cuda": "GPU", "mps": "Apple GPU"}


def warm_up(options: SegmentationOptions, progress: Progress) -> None:
    """Load the networks before they are needed."""
    device = choose_device(options.device)
    for card in plan_for(options.model, device).shares:
        _network(card, device)


def check(card: Card, progress: Progress) -> None:
    """Raises `InputError` unless the weights load."""
    _module(card.network).load(card.weights, "cpu", torch.float32)


def predict(
    images: dict[Sequence, np.ndarray],
    ceilings: dict[Sequence, float],
    options: SegmentationOptions,
    progress: Progress,
) -> tuple[np.ndarray, Plan]:
    """Probabilities (3, x, y, z) of whole tumour, core and enhancing tumour in 255ths, and what gave them.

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
    _loaded.cache_clear()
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
    assert card.weights
    return _loaded(card.network, card.weights, card.weights.stat().st_mtime_ns, device, precision_on(device))


@lru_cache(8)
def _loaded(network: str, weights: Path, changed: int, device: str, precision: torch.dtype) -> Any:
    """`changed` tells a model from an earlier one of the same name."""
    return _module(network).load(weights, device, precision)


@torch.inference_mode()
def _carry_out(
    plan: Plan, images: dict[Sequence, np.ndarray], ceilings: dict[Sequence, float], progress: Progress
) -> np.ndarray:
    def advance(done: float) -> None:
        progress(f"Outlining the tumour on the {DEVICE_TITLES[plan.device]}", 0.2 + 0.7 * done)

    networks = [_network(card, plan.device) for card in plan.shares]
    advance(0)
    inputs, total = Inputs.on(plan.device, images, ceilings), None
    for number, (network, (card, share)) in enumerate(zip(networks, plan.shares.items(), strict=True)):
        heard = part(advance, number / len(networks), (number + 1) / len(networks))
        found = _module(card.network).predict(network, inputs, plan.thorough, heard).mul_(255 * share)
        total = found if total is None else total.add_(found)
    assert total is not None
    return total.round_().to(torch.uint8).mul_(inputs.brain).contiguous().cpu().numpy()
