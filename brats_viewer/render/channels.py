"""What a pane can show in grey: each sequence, and T1c minus T1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brats_viewer.core.acquired import AcquiredSeries
from brats_viewer.core.geometry.volume import Grid, Volume
from brats_viewer.core.study import Sequence, Study

SUBTRACTION = "T1c − T1"
CHANNEL_TITLES = (*(sequence.title for sequence in Sequence), SUBTRACTION)

Pick = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Channel:
    """`read(pick)` gives the values of the part of the grid that `pick` cuts out of an array.

    `spacing_mm` is the series' own, along the grid's axes.
    """

    read: Callable[[Pick], np.ndarray]
    window: tuple[float, float]
    deviation: float
    spacing_mm: tuple[float, ...] = ()


def channels_of(study: Study) -> dict[str, Channel]:
    """By title."""
    titles = [sequence.title for sequence in study.scans]
    can_subtract = {Sequence.T1, Sequence.T1C} <= study.scans.keys()
    return {title: channel_of(study, title) for title in titles + [SUBTRACTION] * can_subtract}


def channel_of(study: Study, title: str) -> Channel:
    if title == SUBTRACTION:
        return _subtraction(study)
    sequence = Sequence[title.upper()]
    scan = study.scans[sequence]
    return Channel(lambda pick: pick(scan.array), scan.window, scan.deviation, study.spacing_mm.get(sequence, ()))


def added_channel(study: Study, series: AcquiredSeries) -> Channel:
    """Another series on the working grid, for showing only. It takes about a second."""
    array = np.ascontiguousarray(Volume(series.array, series.to_grid).on(Grid(study.grid.shape, np.eye(4))))
    tissue = array[study.brain & (array != 0)]
    low, high = map(float, np.percentile(tissue, (0.5, 99.5))) if tissue.size else (0.0, 1.0)
    span = high - low or abs(high)
    window = (low - 0.05 * span, high + 0.1 * span)
    return Channel(lambda pick: pick(array), window, float(tissue.std()) if tissue.size else 0.0, series.spacing_mm)


def _subtraction(study: Study) -> Channel:
    """MRI has no fixed scale, so the T1 is first matched to the T1c on tissue that does not enhance."""
    t1, t1c = study.scans[Sequence.T1], study.scans[Sequence.T1C]
    tissue = np.flatnonzero(study.brain)
    sample = tissue[:: tissue.size // 20_000 + 1]
    before, after = t1.array.flat[sample].astype(float), t1c.array.flat[sample].astype(float)
    terms, unenhanced = np.column_stack([before, np.ones_like(before)]), np.ones(sample.size, bool)
    for _ in range(3):
        gain, offset = np.linalg.lstsq(terms[unenhanced], after[unenhanced])[0].astype(np.float32)
        uptake = after - gain * before - offset
        unenhanced = uptake <= np.percentile(uptake, 85)
    top = max(float(np.percentile(uptake, 99.7)), t1c.deviation, 1e-6)

    def read(pick: Pick) -> np.ndarray:
        enhanced = pick(t1c.array)
        return (enhanced - gain * pick(t1.array) - offset) * (enhanced != 0)

    spacings = [study.spacing_mm.get(sequence, ()) for sequence in (Sequence.T1C, Sequence.T1)]
    return Channel(read, (0.0, top), t1c.deviation, max(spacings, key=lambda sizes: max(sizes, default=0)))
