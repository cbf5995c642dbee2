"""Read and write weights. The files are safetensors, which hold no code."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from brats_viewer.core.errors import InputError
from brats_viewer.segmentation.models.library import DETAILS_KEY, FORMAT_VERSION

M = TypeVar("M", bound=nn.Module)


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    """Copies: `load_file` maps the file into memory, and Windows can neither replace nor delete a mapped file."""
    try:
        return {name: tensor.clone() for name, tensor in load_file(path).items()}
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path.name} is not a safetensors file, or it is damaged.") from error


def file_content(tensors: Mapping[str, torch.Tensor], details: dict[str, Any]) -> bytes:
    metadata = {DETAILS_KEY: json.dumps({"format_version": FORMAT_VERSION, **details})}
    return save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, metadata)


def filled(network: M, tensors: Mapping[str, torch.Tensor], source: str) -> M:
    """`network`, which may be on the meta device, with these weights in float32."""
    weights = {
        name: t.to(torch.float32 if t.is_floating_point() else t.dtype, copy=True) for name, t in tensors.items()
    }
    try:
        network.load_state_dict(weights, assign=True)
    except RuntimeError as error:
        raise InputError(f"The weights in {source} do not fit the {type(network).__name__} network.") from error
    if not all(tensor.sum().isfinite() for tensor in weights.values()):
        raise InputError(f"{source} holds weights that are not numbers.")
    return network


def for_inference(kind: Callable[[], M], path: Path) -> M:
    """The network that `kind` builds, with the weights at `path` and each batch norm folded into its convolution."""
    with torch.device("meta"):
        network = kind()
    filled(network, read_tensors(path), path.name).eval().requires_grad_(False)
    for block in list(network.modules()):
        if isinstance(block, nn.Sequential) and isinstance(block[1], nn.BatchNorm2d | nn.BatchNorm3d):
            block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[type-var]
    return network
