"""Run the default model on the synthetic patient, on the CPU and on the GPU."""

import shutil
import sys
from functools import cache

import numpy as np

from brats_viewer.core.labels import Region
from brats_viewer.doctor.finding import Finding
from brats_viewer.runtime.progress import no_progress
from brats_viewer.segmentation.models import AUTO
from brats_viewer.segmentation.models.library import all_cards, installed_card

_MOST_DIFFERENT_LEVELS = 5
"""Of 255. Devices add in different orders, which moves a probability by far less."""


def segmentation() -> Finding:
    if _whole_tumour_on("cpu").max() < 128:
        return Finding("The default model misses the synthetic patient's tumour.", "problem")
    cards = all_cards().values()
    installed, absent = (
        ", ".join(card.name for card in cards if card.is_installed is state) for state in (True, False)
    )
    return Finding(f"{installed}. Not installed: {absent}." if absent else f"{installed}.")


def gpu() -> Finding:
    import torch

    from brats_viewer.runtime.devices import choose_device

    device = choose_device("auto")
    if device == "cpu":
        return _no_gpu(torch.version.cuda)
    name = torch.cuda.get_device_name() if device == "cuda" else "Apple's GPU"
    try:
        found = _whole_tumour_on(device)
    except RuntimeError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        return Finding(f"{name} cannot run the model ({cause}). Networks run on the CPU.", "limit")
    if np.abs(found.astype(int) - _whole_tumour_on("cpu")).max() > _MOST_DIFFERENT_LEVELS:
        return Finding(f"{name} outlines differently from the CPU. Use --device cpu.", "problem")
    return Finding(f"{name} ran the model, with the CPU's result.")


def _no_gpu(cuda_version: str | None) -> Finding:
    if not shutil.which("nvidia-smi"):
        return Finding("None. Networks run on the CPU.")
    if getattr(sys, "frozen", False):
        cause = "The desktop build does not use it; an install with Python does."
    elif cuda_version:
        cause = f"This torch's CUDA {cuda_version} cannot use it. Update the driver, or run bootstrap.py --torch auto."
    else:
        cause = "This torch is built without CUDA. Run bootstrap.py --torch cuda."
    return Finding(f"NVIDIA's driver is there, but networks run on the CPU. {cause}", "limit")


@cache
def _whole_tumour_on(device: str) -> np.ndarray:
    """Probabilities from 0 to 255, in a head of half the size. A GPU that fails is not replaced by the CPU."""
    from brats_viewer.demo.phantom import generate_phantom
    from brats_viewer.segmentation.inference import predict_on

    images = {sequence: image[::2, ::2, ::2] for sequence, image in generate_phantom().images.items()}
    ceilings = {sequence: float(image.max()) for sequence, image in images.items()}
    return predict_on(device, installed_card(AUTO), images, ceilings, no_progress).probabilities[Region.WHOLE]
