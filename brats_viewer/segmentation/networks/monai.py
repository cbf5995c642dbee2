"""The SegResNet of MONAI's bundle brats_mri_segmentation, run as the bundle runs it."""

import pickle
from importlib.util import find_spec
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

import torch
from torch import nn

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.inputs import Inputs
from brats_viewer.segmentation.models.cards import Card, InferenceSettings, Network, built_in_texts
from brats_viewer.segmentation.models.checkpoints import file_content, filled, read_tensors
from brats_viewer.segmentation.networks import Advance, Found

_ORDER = (Sequence.T1C, Sequence.T1, Sequence.T2, Sequence.FLAIR)
_WINDOW = (240, 240, 160)  # group norm sees the background too, so a tighter crop would change the result
_LARGEST_UNPACKED_MB = 500


def _untrained() -> nn.Module:
    if find_spec("monai") is None:
        raise InputError("MONAI's model needs the optional package monai: pip install 'brats-viewer[monai]'.")
    from monai.networks.nets import SegResNet

    return SegResNet(**built_in_texts()[Network.MONAI]["settings"]["architecture"])


def convert(source: Path, destination: Path, progress: Progress) -> None:
    """From the bundle's model.pt, or its zip, to safetensors. torch's restricted reader takes tensors and no code."""
    unusable = f"{source.name} is neither a safetensors file nor the model.pt or zip of MONAI's bundle."
    try:
        stored = torch.load(_unzipped(source, destination.parent), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(f"{unusable} Only plain weights are read, since anything else could run code.") from error
    except (RuntimeError, EOFError, ValueError, LookupError, BadZipFile) as error:
        raise InputError(unusable) from error
    tensors = stored.get("model", stored) if isinstance(stored, dict) else None
    if not isinstance(tensors, dict) or not all(map(torch.is_tensor, tensors.values())):
        raise InputError(unusable)
    network = filled(_untrained(), tensors, source.name)
    destination.write_bytes(file_content(network.state_dict(), {"network": Network.MONAI}))


def _unzipped(source: Path, scratch: Path) -> Path:
    if not is_zipfile(source):
        return source
    with ZipFile(source) as archive:  # a model.pt is itself a zip
        if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED_MB * 10**6:
            raise InputError(f"{source.name} unpacks to over {_LARGEST_UNPACKED_MB} MB, far more than the bundle.")
        inner = next((name for name in archive.namelist() if name.endswith("models/model.pt")), None)
        return Path(archive.extract(inner, scratch)) if inner else source


def load(card: Card, device: str) -> nn.Module:
    return filled(_untrained(), read_tensors(card.weights), card.weights.name).eval().to(device)


def predict(network: nn.Module, settings: InferenceSettings, inputs: Inputs, advance: Advance) -> Found:
    from monai.inferers import SlidingWindowInferer

    def run(window: torch.Tensor) -> torch.Tensor:
        advance(0.1)
        return network(window)

    logits = SlidingWindowInferer(_WINDOW, overlap=0.5)(inputs.as_published(_ORDER)[None], run)
    return Found.everywhere(logits[0].sigmoid())  # type: ignore[index]
