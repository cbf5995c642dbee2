"""Grow labels in 3D from a reader's scribbles, by all sequences.

Each region has a score at every voxel, positive inside the present mask and the smaller the less sure that is. Where
a scribble disagrees, the difference spreads by Gaussian process regression to voxels that lie near and look alike.
The constants were chosen with simulated scribbles on the training patients.
"""

from collections.abc import Sequence as Many
from typing import NamedTuple

import numpy as np

from brats_viewer.core.geometry.boxes import Box, Voxel, around, bounding_box, corner, grown, union, whole
from brats_viewer.core.geometry.pieces import dilated, find_pieces
from brats_viewer.core.labels import BACKGROUND, NESTED_REGIONS, Compartment, Region
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Sequence, Study
from brats_viewer.editing.patch import Patch

REACH_MM = 45
_ALIKE_MM = 25
# How much a difference of one deviation counts in each sequence, and one of 1 in a score.
_WEIGHTS = {Sequence.T1: 0.44, Sequence.T1C: 0.94, Sequence.T2: 0.38, Sequence.FLAIR: 0.63}
_SCORE_WEIGHT = 0.7
# The score that a scribble asks for. A long one, or one against a sure mask, lies deep in what it marks.
_LEAST_SCORE, _SCORE_PER_MM, _SHARE_OF_OPPOSITE = 0.3, 0.01, 0.4
_LONGEST_MM = 60
_NOISE = 0.3
_MODEL_SHARE = 0.65
_SMOOTHING_MM = 1.2
_EDGE_PULL, _EDGE_WINDOW_MM = 0.4, 9
_FAINT_EDGE, _SHARP_EDGE = 0.3, 4.0  # squared differences between the looks of its two sides
_SAMPLE_MM, _MOST_SAMPLES = 5, 400
_CHUNK = 2048
_REGIONS = (*NESTED_REGIONS, Region.CAVITY)
_EVERY_OTHER = (slice(None, None, 2),) * 3


class Scribble(NamedTuple):
    """`voxels` are (n, 3), in the order drawn. `label` 0 says that they are outside."""

    voxels: np.ndarray
    label: int


def grow_from_scribbles(
    study: Study, start: np.ndarray, segmentation: Segmentation, scribbles: Many[Scribble]
) -> Patch:
    """All the labels round the scribbles. Only lesions that a scribble touches differ from `start`.

    Args:
        study: Gives the sequences and the brain.
        start: The labels before the first scribble.
        segmentation: What `start` was corrected from; a model's probabilities tell where it is unsure.
        scribbles: Where they cross, the later one counts.
    """
    from scipy import ndimage

    said = {tuple(voxel): each.label for each in scribbles for voxel in each.voxels.tolist()}
    box = _surroundings(start, list(said))
    marked, marks = tuple((np.array(list(said)) - corner(box)).T), np.array(list(said.values()), np.uint8)
    stride = max(_SAMPLE_MM, len(marks) // _MOST_SAMPLES)
    sampled = {
        tuple(voxel): min(len(each.voxels), _LONGEST_MM)
        for each in scribbles
        for voxel in _samples(each.voxels, stride).tolist()
    }
    points, answers = np.array(list(sampled)) - corner(box), np.array([said[voxel] for voxel in sampled])
    least_scores = _LEAST_SCORE + _SCORE_PER_MM * np.array(list(sampled.values()))

    old = start[box]
    regions = [region for region in _REGIONS if region.voxels_in(old).any() or region.voxels_in(marks).any()]
    scores = [_scores(region, start, segmentation, box) for region in regions]
    looks = [
        ndimage.gaussian_filter(scan.array[box], 1, output=np.float32, radius=2) * (_WEIGHTS[sequence] / scan.deviation)
        for sequence, scan in study.scans.items()
        if scan.deviation
    ]
    errors = np.zeros((len(points), len(regions)))
    for column, (region, score) in enumerate(zip(regions, scores, strict=True)):
        sign = np.where(region.voxels_in(answers), 1, -1)
        agreement = sign * score[tuple(points.T)]
        wanted = least_scores + _SHARE_OF_OPPOSITE * np.maximum(-agreement, 0)
        # A scribble where the mask is right and sure holds it there, and does not make it less sure.
        errors[:, column] = sign * np.maximum(wanted - agreement, 0)
    changes = _spread(looks + [score * _SCORE_WEIGHT for score in scores], points, errors)
    inside = dict.fromkeys(_REGIONS, np.zeros(old.shape, bool))
    for region, score, change in zip(regions, scores, changes, strict=True):
        inside[region] = _cut_at_edges(score + change, np.abs(change), looks)

    new = np.zeros_like(old)
    new[inside[Region.WHOLE]] = Compartment.OEDEMA
    new[inside[Region.WHOLE] & inside[Region.CORE]] = Compartment.NECROSIS
    new[inside[Region.WHOLE] & inside[Region.CORE] & inside[Region.ENHANCING]] = Compartment.ENHANCING
    new[inside[Region.CAVITY]] = Compartment.CAVITY
    new[marked] = marks
    new[~study.brain[box] & (old == BACKGROUND)] = BACKGROUND
    lesions, _ = find_pieces(dilated((old != BACKGROUND) | (new != BACKGROUND)))
    new = np.where(np.isin(lesions, lesions[marked]), new, old)
    return Patch(box, np.ones(old.shape, bool), new)


def _surroundings(labels: np.ndarray, voxels: list[Voxel]) -> Box:
    box = grown(union(around(voxel, 0, labels.shape) for voxel in voxels), REACH_MM, labels.shape)
    return union([box, grown(bounding_box(labels) or box, 2, labels.shape)])


def _samples(voxels: np.ndarray, stride: int) -> np.ndarray:
    """Evenly spaced, with both ends."""
    count = min(len(voxels), 2 + len(voxels) // stride)
    return voxels[np.linspace(0, len(voxels) - 1, count).round().astype(int)]


def _scores(region: Region, labels: np.ndarray, segmentation: Segmentation, box: Box) -> np.ndarray:
    """From -1 to 1: by the depth in `labels` and, where they are still the model's, by its probability."""
    from scipy import ndimage

    inside = region.voxels_in(labels[box])
    sign = np.where(inside, np.float32(1), np.float32(-1))
    scores = ndimage.uniform_filter(ndimage.uniform_filter(sign, 7), 7)
    if region in segmentation.probabilities:
        chances = np.arange(256, dtype=np.float32) / 255
        odds = np.log((chances + 0.002) / (1.002 - chances))
        models = (odds / odds[-1])[segmentation.probabilities[region].full(labels.shape)[box]]
        scores = np.where((models > 0) == inside, _MODEL_SHARE * models + (1 - _MODEL_SHARE) * scores, scores)
    # Far from the scribbles the mask must come out as it went in.
    return sign * np.maximum(sign * scores, 0.03)


def _spread(layers: list[np.ndarray], points: np.ndarray, errors: np.ndarray) -> list[np.ndarray]:
    """A smooth volume for each column of `errors`, with about those values at `points`, found on a 2 mm grid.

    `layers` are the volumes by which voxels are compared.
    """
    from scipy import ndimage

    def features(voxels: np.ndarray) -> np.ndarray:
        return np.column_stack([*(layer[tuple(voxels.T)] for layer in layers), voxels / _ALIKE_MM]).astype(np.float32)

    known = features(points)
    origin = known.mean(axis=0)  # or float32 would lose the differences
    known -= origin

    def likeness(voxels: np.ndarray) -> np.ndarray:
        other = features(voxels) - origin
        squares = other @ (-2 * known.T) + (other**2).sum(axis=1, keepdims=True) + (known**2).sum(axis=1)
        return np.exp(-np.sqrt(np.abs(squares)))

    pulls = np.linalg.solve(likeness(points) + _NOISE * np.eye(len(points)), errors).astype(np.float32)
    shape = layers[0][_EVERY_OTHER].shape
    voxels = 2 * np.indices(shape).reshape(3, -1).T
    found = np.concatenate([likeness(part) @ pulls for part in np.array_split(voxels, len(voxels) // _CHUNK + 1)])
    coarse = (ndimage.gaussian_filter(column.reshape(shape), _SMOOTHING_MM / 2) for column in found.T)
    return [_doubled(volume)[whole(layers[0].shape)] for volume in coarse]


def _cut_at_edges(scores: np.ndarray, influence: np.ndarray, looks: list[np.ndarray]) -> np.ndarray:
    """Where `scores` are positive, once voxels near that border lean to the side that they resemble.

    Voxels on a sharp edge look like no scribble, so the border would stop short of it. They lean only as far as the
    scribbles have an `influence`.
    """
    from scipy import ndimage

    inside = scores > 0
    border = dilated(dilated(dilated(inside) & dilated(~inside), faces_only=True), faces_only=True)
    box = bounding_box(border & (influence > 0.05))
    if box is None:
        return inside
    box = grown(box, _EDGE_WINDOW_MM // 2, scores.shape)
    near, here = border[box], inside[box]

    def local_mean(values: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(values, _EDGE_WINDOW_MM, output=np.float32)[near]

    share = local_mean(here.astype(np.float32)).clip(1e-3, 1 - 1e-3)
    leaning, contrast = np.zeros_like(share), np.full_like(share, _FAINT_EDGE)
    for look in looks:
        within = local_mean(look[box] * here)
        inner, outer = within / share, (local_mean(look[box]) - within) / (1 - share)
        leaning += (inner - outer) * (2 * look[box][near] - inner - outer)
        contrast += (inner - outer) ** 2
    # The sharper the edge, the less its voxels look like a scribble, and the harder they have to be pulled.
    pull = _EDGE_PULL * np.minimum(influence[box][near] / 0.3, 1) * np.sqrt(np.maximum(contrast / _SHARP_EDGE, 1))
    here[near] = scores[box][near] + pull * (leaning / contrast).clip(-1, 1) > 0
    return inside


def _doubled(volume: np.ndarray) -> np.ndarray:
    """With the mean of its neighbours between every two voxels."""
    for axis in range(volume.ndim):
        volume = volume.repeat(2, axis)
        along = np.moveaxis(volume, axis, 0)
        along[1:-1:2] = (along[:-2:2] + along[2::2]) / 2
    return volume
