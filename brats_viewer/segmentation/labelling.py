"""Turn a model's probabilities into labels, with the clean-up that belongs to that model."""

from collections.abc import Callable
from functools import partial

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.geometry.pieces import find_pieces, largest_piece, remove_pieces_under
from brats_viewer.core.labels import TRACE_ENHANCEMENT_ML, Compartment
from brats_viewer.core.segmentation import LIKELY
from brats_viewer.segmentation import cleaning
from brats_viewer.segmentation.models.cards import Network

SPECK_MM3 = 10  # on the training patients, most pieces below this size are false
_CONVINCING = 153
"""One half before the U-Net's threshold is lowered. What is there is decided at this level, and its reach lower."""

# From the raters' label maps of the training patients: no core is smaller than this share of its tumour, ...
_SMALLEST_CORE_SHARE = 0.02
_USUAL_CORE_SHARE = 0.45  # ... and this is the median among the tumours that hardly enhance.
_SMALLEST_TUMOUR_MM3 = 10_000  # nothing much smaller was seen

Notes = list[str]


def to_labels(
    probabilities: np.ndarray, network: Network | None = Network.UNET, shows_oedema: bool = True
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each voxel takes the innermost region that is likely there. Also returns what the reader should be told.

    Where a core is estimated, its probability is raised to one half, so that it shows as doubtful.
    """
    if not shows_oedema:
        probabilities[0] = probabilities[1]  # only the core is outlined
    labels = np.zeros(probabilities.shape[1:], np.uint8)
    box = bounding_box(probabilities.max(axis=0) >= LIKELY)
    if box is None:
        return labels, ()
    box = grown(box, 1, labels.shape)
    tumour, chances = labels[box], probabilities[:, *box]
    for region, compartment in zip(
        chances, (Compartment.OEDEMA, Compartment.NECROSIS, Compartment.ENHANCING), strict=True
    ):
        tumour[region >= LIKELY] = compartment
    steps = _STEPS.get(network, _DEFAULT_STEPS)
    return labels, tuple(note for step in steps for note in step(tumour, chances))


def _drop_specks(tumour: np.ndarray, chances: np.ndarray) -> Notes:
    tumour *= remove_pieces_under(tumour != 0, SPECK_MM3)
    return []


def _drop_unconvincing(tumour: np.ndarray, chances: np.ndarray) -> Notes:
    """Size alone does not decide: a small satellite that the model is sure of stays."""
    numbers, sizes = find_pieces(tumour != 0)
    convincing = np.bincount(numbers[chances.max(axis=0) >= _CONVINCING], minlength=len(sizes)) > 0
    tumour *= (convincing & (sizes >= SPECK_MM3))[numbers]
    return []


def _keep_largest(tumour: np.ndarray, chances: np.ndarray) -> Notes:
    return _keep(tumour, largest_piece(tumour != 0), "PixelNet keeps only the largest lesion")


def _clean_as_wang(tumour: np.ndarray, chances: np.ndarray) -> Notes:
    kept = cleaning.large_lesions(cleaning.closed(tumour != 0))
    notes = _keep(tumour, kept, "The cascade drops lesions under 2 mL")
    found = np.isin(tumour, (Compartment.NECROSIS, Compartment.ENHANCING))
    whole = kept & (chances[0] >= LIKELY)
    core = cleaning.main_cores(cleaning.mostly_inside(cleaning.closed(found), whole))
    enhancing = core & (tumour == Compartment.ENHANCING)
    tumour[...] = np.select([enhancing, core, whole], [Compartment.ENHANCING, Compartment.NECROSIS, Compartment.OEDEMA])
    return notes + _removal(found & ~core, "The cascade keeps at most two cores")


def _keep(tumour: np.ndarray, kept: np.ndarray, rule: str) -> Notes:
    notes = _removal((tumour != 0) & ~kept, rule)
    tumour *= kept
    return notes


def _removal(removed: np.ndarray, rule: str) -> Notes:
    if not removed.any():
        return []
    sizes = find_pieces(removed)[1][1:] / 1000
    several = f"{len(sizes)} pieces, {sizes.sum():.3f} mL in all, the largest" if len(sizes) > 1 else "1 piece"
    return [f"{rule}: it removed {several} of {sizes.max():.3f} mL. Check for separate lesions."]


def _relabel_trace(tumour: np.ndarray, chances: np.ndarray, level: int = LIKELY) -> Notes:
    enhancing = tumour == Compartment.ENHANCING
    enhancing_mm3 = np.count_nonzero(enhancing)
    if not enhancing_mm3 or np.count_nonzero(chances[2][enhancing] >= level) >= TRACE_ENHANCEMENT_ML * 1000:
        return []
    tumour[enhancing] = Compartment.NECROSIS
    return [f"A trace of possible enhancement ({enhancing_mm3} mm³) was labelled non-enhancing. Check the T1c."]


def _estimate_core(tumour: np.ndarray, chances: np.ndarray) -> Notes:
    """A glioma is never oedema alone. Where the model misses a non-enhancing core, depth is a better guide."""
    whole = tumour != 0
    whole_mm3, core_mm3 = np.count_nonzero(whole), np.count_nonzero(chances[1][whole] >= _CONVINCING)
    if (
        whole_mm3 < _SMALLEST_TUMOUR_MM3
        or core_mm3 >= _SMALLEST_CORE_SHARE * whole_mm3
        or Compartment.ENHANCING in tumour
    ):
        return []
    from scipy import ndimage

    depth = ndimage.distance_transform_edt(whole)
    core = depth > np.quantile(depth[whole], 1 - _USUAL_CORE_SHARE)
    if not core.any():
        return []
    tumour[core] = Compartment.NECROSIS
    chances[1][core] = np.maximum(chances[1][core], LIKELY)
    return [
        "The model saw no core in this non-enhancing lesion, as happens with low-grade gliomas. Its innermost part "
        "was labelled non-enhancing tumour as an estimate: check that border, and the core's volume."
    ]


_DEFAULT_STEPS = (_drop_unconvincing, partial(_relabel_trace, level=_CONVINCING), _estimate_core)
_STEPS: dict[Network | None, tuple[Callable[[np.ndarray, np.ndarray], Notes], ...]] = {
    Network.PIXELNET: (_keep_largest, _drop_specks, _relabel_trace),
    Network.CASCADE: (_clean_as_wang, _drop_specks, _relabel_trace),
    Network.MONAI: (_drop_specks, _relabel_trace),
}
