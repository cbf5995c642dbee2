"""Wang et al.'s cascade: whole tumour, then the core in its box, then enhancement in that, each in three views."""

import numpy as np
import torch
from torch.nn import functional

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import Box, bounding_box, grown, uncropped, whole
from brats_viewer.core.study import Sequence
from brats_viewer.segmentation.cleaning import closed, large_lesions, main_cores
from brats_viewer.segmentation.inputs import Inputs
from brats_viewer.segmentation.models.cards import Card, InferenceSettings
from brats_viewer.segmentation.models.cascade_files import CHECKSUMS, STAGES, VIEWS, file_name, is_intact
from brats_viewer.segmentation.networks import Advance, Found, part
from brats_viewer.segmentation.networks.anisotropic import LOST_SLICES, SIDE_MULTIPLE, AnisotropicNet, read_weights

Cascade = dict[tuple[str, str], AnisotropicNet]

_ORDER = (Sequence.FLAIR, Sequence.T1, Sequence.T1C, Sequence.T2)
_SHARES_DONE = (0, 0.6, 0.75, 1)  # before and after each stage


def load(card: Card, device: str) -> Cascade:
    folder = card.weights
    if not all(is_intact(folder / name) for name in CHECKSUMS):
        raise InputError("The installed cascade is damaged. Remove it, then fetch or import it again.")
    return {
        (stage, view): AnisotropicNet(read_weights(folder / file_name(stage, view), stage), device)
        for stage in STAGES
        for view in VIEWS
    }


def predict(cascade: Cascade, settings: InferenceSettings, inputs: Inputs, advance: Advance) -> Found:
    search, margin_mm = settings.search, round(settings.search["margin_mm"])
    margin = (margin_mm,) * 6
    images, brain = functional.pad(inputs.as_published(_ORDER), margin), functional.pad(inputs.brain, margin)
    probabilities = torch.zeros(len(STAGES), *brain.shape, device=brain.device)
    # The authors trained with noise for a background. It is drawn on the CPU, so that every device gets the same.
    noise = torch.Generator().manual_seed(0)
    images = torch.where(images != 0, images, torch.randn(images.shape, generator=noise).to(images.device))
    box: Box = whole(brain.shape)
    for number, stage in enumerate(STAGES):
        found = probabilities[number][box]
        for count, (view, axes) in enumerate(VIEWS.items()):
            heard = part(part(advance, *_SHARES_DONE[number : number + 2]), count / 3, (count + 1) / 3)
            turned = _in_one_view(
                cascade[stage, view], images[:, *box].permute(*(a + 1 for a in axes), 0), noise, heard
            )
            found += turned.permute(*np.argsort(axes)) * brain[box] / len(VIEWS)
        if stage == STAGES[-1]:
            break
        region = closed((found > 0.5).cpu().numpy())
        if number == 0:
            region = large_lesions(region, search["smallest_mm3"])
        else:
            region = main_cores(region, search["second_core_share"])
        if inner := bounding_box(region):
            box = grown(uncropped(inner, box), margin_mm, brain.shape)
        elif number == 0:
            break
    return Found.everywhere(probabilities[:, *(slice(margin_mm, -margin_mm),) * 3])


def _in_one_view(
    network: AnisotropicNet, images: torch.Tensor, noise: torch.Generator, advance: Advance
) -> torch.Tensor:
    """`images` are (slices, rows, columns, sequences)."""
    slices, rows, columns, sequences = images.shape
    extras = (2 * LOST_SLICES, -rows % SIDE_MULTIPLE, -columns % SIDE_MULTIPLE)
    inner = [slice(extra // 2, extra // 2 + side) for extra, side in zip(extras, images.shape, strict=False)]
    canvas = torch.randn(*np.add((slices, rows, columns), extras), sequences, generator=noise).to(images.device)
    canvas[*inner] = images
    blocks_done = iter(range(1, 11))
    return network(canvas.movedim(-1, 1), lambda: advance(next(blocks_done) / 10))[:, *inner[1:]]
