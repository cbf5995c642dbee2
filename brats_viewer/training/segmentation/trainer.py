"""The steps of gradient descent, and the state that lets them go on later."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from random import Random

import torch
from torch import nn

from brats_viewer.runtime.precision import training_precision_on
from brats_viewer.segmentation.models.checkpoints import filled, read_tensors
from brats_viewer.segmentation.models.library import installed_card
from brats_viewer.segmentation.networks.pixelnet import PixelNet
from brats_viewer.segmentation.networks.unet import UNet, architecture_of
from brats_viewer.training.segmentation.augmentation import augmented
from brats_viewer.training.segmentation.cubes import read_cubes
from brats_viewer.training.segmentation.examples import OUTPUTS, Pool
from brats_viewer.training.segmentation.losses import pixelnet_loss, unet_loss
from brats_viewer.training.segmentation.recipe import Recipe

Tensors = dict[str, torch.Tensor]

_KINDS: dict[str, tuple[Callable[..., torch.Tensor], torch.memory_format]] = {
    "unet": (unet_loss, torch.channels_last_3d),
    "pixelnet": (pixelnet_loss, torch.channels_last),
}
_WEIGHT_DECAY, _LARGEST_GRADIENT, _AVERAGING = 0.08, 2.0, 0.002
_START_SHARE = 0.25
_UNTAUGHT_LOGIT = -6.0


class Trainer:
    """Fine-tuning guards what the starting weights know: they are what weight decay pulls towards, their batch
    statistics stay, and the model that comes out keeps a share of them."""

    def __init__(self, recipe: Recipe, pool: Pool, device: str, state: Tensors | None = None) -> None:
        """`recipe` is settled. `state` is what `state()` gave."""
        self._recipe, self._pool, self._device = recipe, pool, device
        self._cubes = read_cubes(Path(recipe.cubes), device) if recipe.cubes else []
        self._loss, layout = _KINDS[recipe.network]
        torch.manual_seed(Random(recipe.seed).getrandbits(63))
        torch.backends.cudnn.benchmark = True  # every step has the same shapes
        parts = _parts_of(state or {})
        network = _network(recipe.network, parts.pop("start") if parts else _starting_weights(recipe))
        self._network = network.to(device, memory_format=layout).train(not recipe.start)  # type: ignore[call-overload]
        self._start, self._average = deepcopy(self._network), deepcopy(self._network)
        decay = 0 if recipe.start else _WEIGHT_DECAY
        self._optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=decay)
        # oneDNN's bfloat16 gradients are wrong on a volume two voxels deep, as the U-Net makes of the smallest patch.
        self._precision = torch.float32 if (device, recipe.patch_mm) == ("cpu", 32) else training_precision_on(device)
        self._scaler = torch.GradScaler(device, enabled=self._precision is torch.float16)
        if parts:
            self._restore(parts)

    def step(self, number: int, rate: float) -> torch.Tensor:
        """Returns the loss, still on the device. All that is random follows from the seed and `number`."""
        recipe, random = self._recipe, Random(f"{self._recipe.seed} {number}")
        assert recipe.patch_mm and recipe.batch
        torch.manual_seed(random.getrandbits(63))
        donor = partial(self._pool.donor, number, random)
        patches = [
            augmented(self._pool.patient(number, slot, random), donor, self._cubes, recipe.patch_mm, random)
            for slot in range(recipe.batch)
        ]
        images, regions = map(torch.stack, zip(*patches, strict=True))
        with torch.autocast(self._device, self._precision, enabled=self._precision is not torch.float32):
            loss = self._loss(self._network, images, regions)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimiser)
        nn.utils.clip_grad_norm_(self._network.parameters(), _LARGEST_GRADIENT)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        if recipe.start:
            _move(self._network, self._start, rate * _WEIGHT_DECAY)
        _move(self._average, self._network, max(_AVERAGING, min(8 / (number + 1), 1)))
        return loss.detach()

    def model(self) -> Tensors:
        """A moving average of the last steps' weights, in float16."""
        network = deepcopy(self._average)
        if self._recipe.start:
            _move(network, self._start, _START_SHARE)
        return network.half().state_dict()

    def state(self) -> Tensors:
        moments = self._optimiser.state_dict()["state"]
        networks = {"network": self._network, "average": self._average, "start": self._start}
        parts = {part: network.state_dict() for part, network in networks.items()} | moments
        return {f"{part}/{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}

    def _restore(self, parts: dict[str, Tensors]) -> None:
        self._network.load_state_dict(parts.pop("network"))
        self._average.load_state_dict(parts.pop("average"))
        moments = {int(index): tensors for index, tensors in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


def _parts_of(state: Tensors) -> dict[str, Tensors]:
    parts: dict[str, Tensors] = {}
    for key, tensor in state.items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = tensor.clone()
    return parts


def _starting_weights(recipe: Recipe) -> Tensors | None:
    path = installed_card(recipe.start).weights if recipe.start else None
    return read_tensors(path) if path else None


def _network(kind: str, weights: Tensors | None) -> nn.Module:
    """A U-Net whose weights know no cavity gains that output."""
    if weights is None:
        return UNet(outputs=len(OUTPUTS)) if kind == "unet" else PixelNet()
    if kind != "unet":
        return filled(PixelNet(), weights, "the starting model")
    widths, outputs = architecture_of(weights)
    for head in ("head", "coarse_head"):
        for name, value in ((f"{head}.weight", 0.0), (f"{head}.bias", _UNTAUGHT_LOGIT)):
            known = weights[name]
            missing = len(known) // outputs * (len(OUTPUTS) - outputs)
            weights[name] = torch.cat([known, known.new_full((missing, *known.shape[1:]), value)])
    return filled(UNet(widths, len(OUTPUTS)), weights, "the starting model")


def _move(network: nn.Module, towards: nn.Module, share: float) -> None:
    moving, fixed = ([t for t in one.state_dict().values() if t.is_floating_point()] for one in (network, towards))
    torch._foreach_lerp_(moving, fixed, share)
