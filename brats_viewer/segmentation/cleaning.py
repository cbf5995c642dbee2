"""The clean-up steps that a model's card can name. Their limits are on the card."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from brats_viewer.core.geometry.pieces import find_pieces, largest_piece, remove_pieces_under
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.core.segmentation import LIKELY
from brats_viewer.segmentation.draft import Draft
from brats_viewer.segmentation.enhancement import check_against_t1

_TOLD_MM3 = 500  # a ball 10 mm across, the smallest lesion that RANO measures


@dataclass(frozen=True, eq=False)
class Step:
    """The step called `name`, with the arguments `limits`."""

    name: str
    limits: Mapping[str, float]

    @classmethod
    def decoded(cls, stored: Mapping[str, Any]) -> Self:
        """From a card's JSON. Raises `ValueError`, `KeyError` or `TypeError` unless there is such a step."""
        limits = {name: float(value) for name, value in stored.items() if name != "step"}
        inspect.signature(_STEPS[stored["step"]]).bind(None, **limits)
        return cls(stored["step"], limits)

    @property
    def text(self) -> str:
        limits = ", ".join(f"{name} {value:g}" for name, value in self.limits.items())
        return self.name.replace("_", " ") + (f" ({limits})" if limits else "")

    def apply(self, draft: Draft) -> None:
        _STEPS[self.name](draft, **self.limits)


def closed(region: np.ndarray) -> np.ndarray:
    """With gaps of a voxel or two filled. Padding keeps the array's edge from eating into the region."""
    from scipy import ndimage

    return ndimage.binary_closing(np.pad(region, 1), ndimage.generate_binary_structure(3, 2))[1:-1, 1:-1, 1:-1]


def large_lesions(region: np.ndarray, smallest_mm3: float) -> np.ndarray:
    """The pieces of `region` that are over `smallest_mm3`, or the only one."""
    numbers, sizes = find_pieces(region)
    return region if len(sizes) == 2 else (sizes > smallest_mm3)[numbers]


def main_cores(region: np.ndarray, least_share: float) -> np.ndarray:
    """The largest piece of `region`, and the second if it is over `least_share` of that."""
    numbers, sizes = find_pieces(region)
    return np.isin(numbers, [number for number in np.argsort(-sizes)[:2] if sizes[number] > least_share * sizes.max()])


def _mostly_inside(region: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """The pieces of `region` that lie at least half in `outer`."""
    numbers, sizes = find_pieces(region)
    return region & (2 * np.bincount(numbers[outer], minlength=len(sizes)) >= sizes)[numbers]


def _drop_specks(draft: Draft, smallest_mm3: float) -> None:
    draft.keep_tumour(remove_pieces_under(draft.tumour, round(smallest_mm3)))


def _drop_unconvincing(draft: Draft, probability: float) -> None:
    """Size alone does not decide: a small satellite that the model is sure of stays."""
    numbers, sizes = find_pieces(draft.tumour)
    sure = np.maximum.reduce(list(draft.probabilities.values())) >= round(255 * probability)
    kept = np.bincount(numbers[sure], minlength=len(sizes)) > 0
    kept[0] = True  # the background
    draft.keep_tumour(kept[numbers])
    if (largest_mm3 := sizes[~kept].max(initial=0)) >= _TOLD_MM3:
        draft.notes.append(
            f"The model left out an area of {largest_mm3 / 1000:.1f} mL that it was unsure of. "
            "Check it among the doubtful places."
        )


def _keep_largest(draft: Draft) -> None:
    _keep(draft, largest_piece(draft.tumour), "PixelNet keeps only the largest lesion")


def _clean_as_wang(draft: Draft, smallest_mm3: float, second_core_share: float) -> None:
    kept = large_lesions(closed(draft.tumour), smallest_mm3)
    _keep(draft, kept, f"The cascade drops lesions under {smallest_mm3 / 1000:g} mL")
    found = Region.CORE.voxels_in(draft.labels)
    whole = kept & (draft.probabilities[Region.WHOLE] >= LIKELY)
    core = main_cores(_mostly_inside(closed(found), whole), second_core_share)
    enhancing = core & (draft.labels == Compartment.ENHANCING)
    compartments = [Compartment.ENHANCING, Compartment.NECROSIS, Compartment.OEDEMA]
    draft.labels[...] = np.select([enhancing, core, whole], compartments)
    _tell_removed(draft, found & ~core, "The cascade keeps at most two cores")


def _keep(draft: Draft, kept: np.ndarray, rule: str) -> None:
    _tell_removed(draft, draft.tumour & ~kept, rule)
    draft.keep_tumour(kept)


def _tell_removed(draft: Draft, removed: np.ndarray, rule: str) -> None:
    if removed.any():
        sizes = find_pieces(removed)[1][1:] / 1000
        several = f"{len(sizes)} pieces, {sizes.sum():.3f} mL in all, the largest" if len(sizes) > 1 else "1 piece"
        draft.notes.append(f"{rule}: it removed {several} of {sizes.max():.3f} mL. Check for separate lesions.")


def _relabel_trace(draft: Draft, least_mm3: float) -> None:
    enhancing = draft.labels == Compartment.ENHANCING
    if 0 < (enhancing_mm3 := np.count_nonzero(enhancing)) < least_mm3:
        draft.labels[enhancing] = Compartment.NECROSIS
        draft.notes.append(
            f"A trace of possible enhancement ({enhancing_mm3} mm³) was labelled non-enhancing. Check the T1c."
        )


def _drop_small_cavities(draft: Draft, smallest_mm3: float) -> None:
    cavity = draft.labels == Compartment.CAVITY
    if cavity.any():
        draft.labels[cavity & ~remove_pieces_under(cavity, round(smallest_mm3))] = 0


_STEPS: dict[str, Callable[..., None]] = {
    "check_against_t1": check_against_t1,
    "drop_specks": _drop_specks,
    "drop_unconvincing": _drop_unconvincing,
    "drop_small_cavities": _drop_small_cavities,
    "keep_largest": _keep_largest,
    "clean_as_wang": _clean_as_wang,
    "relabel_trace": _relabel_trace,
}
