"""What a reader who knows the right mask, and foresees what each tool would do, would do next."""

from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from benchmarks.simulated_scribbles import Stroke, strokes_through_mistakes
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import NESTED_REGIONS
from brats_viewer.editing.brush import brush
from brats_viewer.editing.patch import Patch
from brats_viewer.editing.scribbles import Scribble, grow_from_scribbles
from brats_viewer.editing.smart_click import smart_click
from brats_viewer.render.channels import Channel
from brats_viewer.ui.tools.mode_strip import SLIDER_STEPS, slider_span

_BRUSHES_MM = (3, 5, 8, 12, 20, 30, 45, 60)
_SLIDER_POSITIONS = range(10, SLIDER_STEPS, 10)


class Limit(NamedTuple):
    """Of the threshold brush: the `position` of one slider, with the other at its end."""

    channel: str
    position: int
    is_lower: bool


class Move(NamedTuple):
    """A brush is a ball that is dabbed on the middle of the `stroke`. Only the stroke's wrong label is painted over."""

    tool: str
    stroke: Stroke
    brush_mm: int = 0
    limit: Limit | None = None


def best_move(now: Snapshot, channels: dict[str, Channel], truth: np.ndarray) -> Move | None:
    """The one that gains most mean Dice."""
    counts, best, best_dice = _pairs(now.labels, truth), None, 0.0
    for stroke in strokes_through_mistakes(now.labels, truth):
        for move, given, right in _outcomes(now, channels, truth, stroke):
            dice = _mean_dice(counts - _pairs(np.full_like(right, stroke.given), right) + _pairs(given, right))
            if dice > best_dice:
                best, best_dice = move, dice
    return best


def _outcomes(
    now: Snapshot, channels: dict[str, Channel], truth: np.ndarray, stroke: Stroke
) -> Iterator[tuple[Move, np.ndarray, np.ndarray]]:
    """Each move, with the labels that it gives and the right ones, of the voxels that it paints."""

    def painted(patch: Patch) -> tuple[np.ndarray, np.ndarray]:
        where = patch.limited_to([stroke.given], now.labels).where
        return np.broadcast_to(patch.labels, where.shape)[where], truth[patch.box][where]

    middle, scribble = tuple(stroke.points[1].tolist()), Scribble(stroke.voxels, stroke.right)
    yield Move("scribbles", stroke), *painted(grow_from_scribbles(now.study, now.labels, now.segmentation, [scribble]))
    with suppress(InputError):
        clicked = smart_click(now.study, now.labels, now.segmentation, middle, stroke.right)
        yield Move("smart", stroke), *painted(clicked)
    for brush_mm in _BRUSHES_MM:
        dab = brush(truth.shape, middle, middle, brush_mm / 2, stroke.right).limited_to([stroke.given], now.labels)
        given, right = painted(dab)
        yield Move("brush", stroke, brush_mm), given, right
        for title, channel in channels.items():
            values = channel.read(itemgetter(dab.box))[dab.where]
            for position in _SLIDER_POSITIONS:
                limit = np.interp(position, (0, SLIDER_STEPS), slider_span(channel))
                for is_lower, kept in ((True, values >= limit), (False, values <= limit)):
                    yield (
                        Move("threshold", stroke, brush_mm, Limit(title, position, is_lower)),
                        given[kept],
                        right[kept],
                    )


def _pairs(given: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(8, 8): how many voxels have each pair of labels."""
    return np.bincount((given * 8 + right).ravel(), minlength=64).reshape(8, 8)


def _mean_dice(counts: np.ndarray) -> float:
    scores = []
    for labels in (list(region.labels) for region in NESTED_REGIONS):
        sizes = counts[labels].sum() + counts[:, labels].sum()
        scores.append(2 * counts[np.ix_(labels, labels)].sum() / sizes if sizes else 1.0)
    return float(np.mean(scores))
