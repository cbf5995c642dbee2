"""What each network minimises. `regions` (batch, 4, x, y, z) are the `OUTPUTS`."""

import torch
from torch.nn import functional

from brats_viewer.segmentation.networks.pixelnet import PixelNet
from brats_viewer.segmentation.networks.unet import COARSE_MM, UNet
from brats_viewer.training.segmentation.examples import CAVITY

PIXELS_PER_SLICE = 2000
_SLICES_PER_PATCH = 8


def unet_loss(network: UNet, images: torch.Tensor, regions: torch.Tensor) -> torch.Tensor:
    fine, coarse = network.begin(images)
    coarse_loss = _dice_and_cross_entropy(network.coarse_head(coarse), functional.avg_pool3d(regions, COARSE_MM))
    return _dice_and_cross_entropy(network.finish(fine, coarse), regions) + 0.3 * coarse_loss


def _dice_and_cross_entropy(logits: torch.Tensor, regions: torch.Tensor) -> torch.Tensor:
    logits, voxels, count = logits.float(), (2, 3, 4), regions[0, 0].numel()
    chances = logits.sigmoid()
    slack = 5e-5 * count  # so that a region that is rightly empty scores 1
    dice = (2 * (chances * regions).sum(voxels) + slack) / ((chances.square() + regions.square()).sum(voxels) + slack)
    entropy = functional.binary_cross_entropy_with_logits(logits, regions, reduction="none").mean((0, *voxels))
    tumour_loss = 1 - dice[:, :CAVITY].mean() + 2 * entropy[:CAVITY].mean()
    # Few patches have a cavity. If Dice counted on the others, that output would sink to zero for good.
    has_cavity = regions[:, CAVITY].sum((1, 2, 3)) > 5e-4 * count
    return tumour_loss + 0.35 * ((1 - dice[:, CAVITY]) * has_cavity).mean() + 2 * entropy[CAVITY]


def pixelnet_loss(network: PixelNet, images: torch.Tensor, regions: torch.Tensor) -> torch.Tensor:
    """On pixels sampled from the brain in some axial slices of each patch."""
    chosen = torch.randint(images.shape[-1], (_SLICES_PER_PATCH,), device=images.device)
    slices, regions = (volumes[..., chosen].movedim(-1, 1).flatten(0, 1) for volumes in (images, regions))
    in_brain = slices.any(dim=1).flatten(1) + 1e-6  # the background fills up a slice with little brain
    pixels = torch.multinomial(in_brain, min(PIXELS_PER_SLICE, in_brain.shape[1] // 2))
    classes = (regions[:, :CAVITY] > 0.5).sum(1).flatten(1).gather(1, pixels).flatten()
    logits = network(slices, pixels).float().flatten(0, 1)
    chances, truth = logits.softmax(1)[:, 1:], functional.one_hot(classes, logits.shape[1])[:, 1:]
    dice = (2 * (chances * truth).sum(0) + 5) / ((chances + truth).sum(0) + 5)
    return functional.cross_entropy(logits, classes) + 0.5 * (1 - dice.mean())
