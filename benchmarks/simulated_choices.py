"""What a reader who knows the right mask, and foresees what each tool would do, would do next."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, product
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from benchmarks.simulated_scribbles import Stroke, strokes_through_mistakes
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import Voxel, extent, union, within
from brats_viewer.core.labels import LABELS, NESTED_REGIONS
from brats_viewer.editing.brush import brush
from brats_viewer.editing.patch import Patch
from brats_viewer.editing.scribbles import Scribble, grow_from_scribbles
from brats_viewer.editing.smart_click import smart_click
from brats_viewer.render.channels import Channel
from brats_viewer.ui.tools.mode_strip import SLIDER_STEPS, slider_span

_BRUSHES_MM = (3, 5, 8, 12, 20, 30, 45, 60)
_SLIDER_POSITIONS = range(2, SLIDER_STEPS, 2)
_LABELS = max(LABELS) + 1


class Limit(NamedTuple):
    """Of the threshold brush: the `position` of one slider, with the other at its end."""

    channel: str
    position: int
    is_lower: bool


class Move(NamedTuple):
    """A brush is a ball. Only the `stroke`'s wrong label is painted over. Unless it `is_dragged`, it is one click."""

    tool: str
    stroke: Stroke
    is_dragged: bool = False
    brush_mm: int = 0
    limit: Limit | None = None

    @property
    def path(self) -> list[Voxel]:
        points = [tuple(point) for point in self.stroke.points.tolist()]
        return points if self.is_dragged else points[1:2]


def best_move(now: Snapshot, channels: dict[str, Channel], truth: np.ndarray) -> Move | None:
    """The one that gains most mean Dice."""
    counts, best, best_dice = _pairs(now.labels, truth), None, 0.0
    for stroke in strokes_through_mistakes(now.labels, truth):
        for moves, painted in _outcomes(now, channels, truth, stroke):
            after = counts + painted
            after[:, stroke.given] -= painted.sum(axis=1)
            if (dice := _mean_dice(after)).max() > best_dice:
                best, best_dice = moves[dice.argmax()], dice.max()
    return best


def _outcomes(
    now: Snapshot, channels: dict[str, Channel], truth: np.ndarray, stroke: Stroke
) -> Iterator[tuple[list[Move], np.ndarray]]:
    """Moves, and for each the `_pairs` of the voxels that it paints."""

    def painted(patch: Patch) -> np.ndarray:
        where = patch.limited_to([stroke.given], now.labels).where
        return _pairs(np.broadcast_to(patch.labels, where.shape)[where], truth[patch.box][where])[None]

    scribble, click = Scribble(stroke.voxels, stroke.right), Move("smart", stroke)
    yield (
        [Move("scribbles", stroke, True)],
        painted(grow_from_scribbles(now.study, now.labels, now.segmentation, [scribble])),
    )
    with suppress(InputError):
        yield [click], painted(smart_click(now.study, now.labels, now.segmentation, click.path[0], stroke.right))
    for is_dragged, brush_mm in product((False, True), _BRUSHES_MM):
        move = Move("brush", stroke, is_dragged, brush_mm)
        swept = _swept(move, now.labels)
        yield [move], painted(swept)
        for title, channel in channels.items():
            limits = np.interp(_SLIDER_POSITIONS, (0, SLIDER_STEPS), slider_span(channel))
            under = np.zeros((len(limits) + 1, _LABELS, _LABELS), int)
            passed = limits.searchsorted(channel.read(itemgetter(swept.box))[swept.where])
            np.add.at(under, (passed, stroke.right, truth[swept.box][swept.where]), 1)
            under = under.cumsum(axis=0)
            for is_lower, pairs in ((True, under[-1] - under[:-1]), (False, under[:-1])):
                settings = (Limit(title, position, is_lower) for position in _SLIDER_POSITIONS)
                yield [move._replace(tool="threshold", limit=limit) for limit in settings], pairs


def _swept(move: Move, labels: np.ndarray) -> Patch:
    ends = pairwise([move.path[0], *move.path])
    dabs = [brush(labels.shape, start, end, move.brush_mm / 2, move.stroke.right) for start, end in ends]
    box = union(dab.box for dab in dabs)
    where = np.zeros(extent(box), bool)
    for dab in dabs:
        where[within(dab.box, box)] |= dab.where
    return Patch(box, where, move.stroke.right).limited_to([move.stroke.given], labels)


def _pairs(given: np.ndarray, right: np.ndarray) -> np.ndarray:
    """How many voxels have each pair of labels."""
    return np.bincount((given * _LABELS + right).ravel(), minlength=_LABELS**2).reshape(_LABELS, _LABELS)


def _mean_dice(pairs: np.ndarray) -> np.ndarray:
    """For each of a stack of `_pairs`."""
    scores = []
    for labels in (list(region.labels) for region in NESTED_REGIONS):
        sizes = pairs[:, labels].sum(axis=(1, 2)) + pairs[:, :, labels].sum(axis=(1, 2))
        scores.append(np.where(sizes, 2 * pairs[:, labels][:, :, labels].sum(axis=(1, 2)) / sizes.clip(1), 1))
    return np.mean(scores, axis=0)
