"""The steps of gradient descent, and the state that lets them go on later."""

from collections.abc import Callable
from copy import deepcopy
from random import Random

import torch
from torch import nn

from brats_viewer.runtime.precision import training_precision_on
from brats_viewer.segmentation.models.checkpoints import filled, read_tensors
from brats_viewer.segmentation.models.library import installed_card
from brats_viewer.segmentation.networks.pixelnet import PixelNet
from brats_viewer.segmentation.networks.unet import UNet
from brats_viewer.training.segmentation.augmentation import augmented
from brats_viewer.training.segmentation.examples import Pool
from brats_viewer.training.segmentation.losses import pixelnet_loss, unet_loss
from brats_viewer.training.segmentation.recipe import Recipe

Tensors = dict[str, torch.Tensor]

_KINDS: dict[str, tuple[type[nn.Module], Callable[..., torch.Tensor], torch.memory_format]] = {
    "unet": (UNet, unet_loss, torch.channels_last_3d),
    "pixelnet": (PixelNet, pixelnet_loss, torch.channels_last),
}
_WEIGHT_DECAY, _LARGEST_GRADIENT, _AVERAGING = 0.08, 2.0, 0.004


class Trainer:
    """`average` follows the weights of the last few hundred steps, and is the model that comes out."""

    def __init__(self, recipe: Recipe, pool: Pool, device: str, state: Tensors | None = None) -> None:
        """`recipe` is settled. `state` is what `state()` gave."""
        self._recipe, self._pool, self._device = recipe, pool, device
        kind, self._loss, layout = _KINDS[recipe.network]
        torch.manual_seed(Random(recipe.seed).getrandbits(63))
        torch.backends.cudnn.benchmark = True  # every step has the same shapes
        network = kind()
        if state is None and recipe.start and (weights := installed_card(recipe.start).weights):
            filled(network, read_tensors(weights), weights.name)
        self._network = network.to(device, memory_format=layout)  # type: ignore[call-overload]
        # The statistics of a few small patches would replace those that the starting weights were fitted with.
        self._network.train(not (recipe.start and recipe.step_share < 1))
        self.average = deepcopy(self._network)
        self._optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=_WEIGHT_DECAY)
        # oneDNN's bfloat16 gradients are wrong on a volume two voxels deep, as the U-Net makes of the smallest patch.
        self._precision = torch.float32 if (device, recipe.patch_mm) == ("cpu", 32) else training_precision_on(device)
        self._scaler = torch.GradScaler(device, enabled=self._precision is torch.float16)
        if state is not None:
            self._restore(state)

    def step(self, number: int, rate: float) -> torch.Tensor:
        """Returns the loss, still on the device. All that is random follows from the seed and `number`."""
        recipe, random = self._recipe, Random(f"{self._recipe.seed} {number}")
        assert recipe.patch_mm and recipe.batch
        torch.manual_seed(random.getrandbits(63))
        patches = [
            augmented(lambda: self._pool.draw(number, random), recipe.patch_mm, random) for _ in range(recipe.batch)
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
        torch._foreach_lerp_(_floats(self.average), _floats(self._network), max(_AVERAGING, 1 / (number + 1)))
        return loss.detach()

    def state(self) -> Tensors:
        moments = self._optimiser.state_dict()["state"]
        parts = {"network": self._network.state_dict(), "average": self.average.state_dict(), **moments}
        return {f"{part}/{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}

    def _restore(self, state: Tensors) -> None:
        parts: dict[str, Tensors] = {}
        for key, tensor in state.items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = tensor.clone()
        self._network.load_state_dict(parts.pop("network"))
        self.average.load_state_dict(parts.pop("average"))
        moments = {int(index): tensors for index, tensors in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


def _floats(network: nn.Module) -> list[torch.Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
