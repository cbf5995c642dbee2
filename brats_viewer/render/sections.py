"""Where a picture lies in the working grid: on one of the grid's slices, turned freely, or on a series' own slice."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Self, TypeVar

import numpy as np

from brats_viewer.core.acquired import AcquiredSeries
from brats_viewer.core.geometry.boxes import extent, middle
from brats_viewer.core.geometry.orientation import Letters, Plane, letters_along
from brats_viewer.core.series_values import Disc
from brats_viewer.core.study import Study
from brats_viewer.render.sampling import PlaneSampler

Point = tuple[float, ...]
Turn = tuple[Point, ...]
"""A rotation's rows. Its columns are the displayed left, posterior and superior, in the working grid."""
_NEARLY_PARALLEL = math.cos(math.radians(10))
S = TypeVar("S", bound="Section")


@dataclass(frozen=True)
class Section:
    """Slice `index` of a grid of `shape`. Positions in the picture are millimetres from its top left corner."""

    plane: Plane
    index: int
    shape: tuple[int, ...]

    @property
    def count(self) -> int:
        """Of the slices in its stack."""
        return self.shape[self.plane.axis]

    @property
    def step(self) -> np.ndarray:
        """From one slice to the next."""
        return np.eye(3)[self.plane.axis]

    @property
    def normal(self) -> np.ndarray:
        return self.step

    @property
    def spacing_mm(self) -> float:
        """Between its slices."""
        return float(self.step @ self.normal)

    @property
    def letters(self) -> Letters:
        return self.plane.letters

    def at(self, index: int) -> Self:
        """Another slice of the same stack."""
        return replace(self, index=index)

    def slab(self, thickness_mm: float) -> list[Self]:
        """Itself and as many neighbours on either side as come nearest to `thickness_mm`."""
        reach = max(round((thickness_mm / self.spacing_mm - 1) / 2), 0)
        return [self.at(index) for index in range(max(self.index - reach, 0), min(self.index + reach + 1, self.count))]

    def values(self, array: np.ndarray) -> np.ndarray:
        """The picture of a scan on the grid, as (row, column), with pixels of 1 mm."""
        return self.plane.cut(array, self.index)

    def labels(self, array: np.ndarray) -> np.ndarray:
        """As `values`, but never interpolated."""
        return self.plane.cut(array, self.index)

    def to_volume(self, across_mm: float, down_mm: float) -> Point:
        return self.plane.to_volume(across_mm, down_mm, self.index, self.shape)

    def to_picture(self, point: Point) -> tuple[float, float]:
        return self.plane.to_picture(point, self.shape)

    def indices_of(self, points: np.ndarray) -> np.ndarray:
        """Which slice of the stack each of (n, 3) `points` is on."""
        return np.floor(points[:, self.plane.axis] + 0.5).astype(int)

    def holds(self, points: tuple[Point, ...]) -> bool:
        return bool((self.indices_of(np.array(points)) == self.index).all())

    def shows(self, disc: Disc) -> bool:
        """Whether `disc` lies on this slice, or as good as."""
        return abs(float(self.normal @ disc.normal)) > _NEARLY_PARALLEL and self.holds((disc.centre,))


@dataclass(frozen=True, eq=False)
class SectionStack:
    """`count` parallel pictures of `size` (rows, columns), in millimetre pixels.

    `axes` holds as columns the steps across, down and to the next slice, from `corner` of the first picture.
    """

    corner: np.ndarray
    axes: np.ndarray
    size: tuple[int, int]
    count: int
    letters: Letters

    @cached_property
    def inverse(self) -> np.ndarray:
        return np.linalg.inv(self.axes)

    @cached_property
    def normal(self) -> np.ndarray:
        return self.inverse[2] / np.linalg.norm(self.inverse[2])


@dataclass(frozen=True)
class ObliqueSection(Section):
    """A slice of `stack`, which need not follow the grid."""

    stack: SectionStack

    @property
    def count(self) -> int:
        return self.stack.count

    @property
    def step(self) -> np.ndarray:
        return self.stack.axes[:, 2]

    @property
    def normal(self) -> np.ndarray:
        return self.stack.normal

    @property
    def letters(self) -> Letters:
        return self.stack.letters

    def values(self, array: np.ndarray) -> np.ndarray:
        return _sampler(self).linear(array)

    def labels(self, array: np.ndarray) -> np.ndarray:
        return _sampler(self).nearest(array)

    def to_volume(self, across_mm: float, down_mm: float) -> Point:
        return tuple((self.stack.corner + self.stack.axes @ (across_mm, down_mm, self.index)).tolist())

    def to_picture(self, point: Point) -> tuple[float, float]:
        across, down, _ = (self.stack.inverse @ (point - self.stack.corner)).tolist()
        return across, down

    def indices_of(self, points: np.ndarray) -> np.ndarray:
        return np.floor((points - self.stack.corner) @ self.stack.inverse[2] + 0.5).astype(int)


@dataclass(frozen=True)
class AcquiredSection(ObliqueSection):
    """Slice `index` of `series` itself, across the axis of its own that `plane` names."""

    series: AcquiredSeries

    def own_values(self) -> np.ndarray:
        """At the series' resolution. They fill `own_frame`."""
        return self.plane.cut(self.series.array, self.index)

    @property
    def pixel_mm(self) -> tuple[float, float]:
        across, down = (size for axis, size in enumerate(self.series.spacing_mm) if axis != self.plane.axis)
        return across, down

    @property
    def own_frame(self) -> list[tuple[float, float]]:
        """Where the top left corner of `own_values` lies in the picture, then the corners one pixel across and down."""
        corners = [
            self.plane.to_volume(*pixel, self.index, self.series.array.shape) for pixel in ((0, 0), (1, 0), (0, 1))
        ]
        return [self.to_picture(tuple((self.series.to_grid @ [*corner, 1])[:3])) for corner in corners]


def turned_section(study: Study, plane: Plane, turn: Turn, point: Point) -> ObliqueSection:
    """The slice nearest to `point`, of 1 mm slices through the head as `turn` holds it."""
    return _through(point, ObliqueSection(plane, 0, study.grid.shape, _turned_stack(_head_of(study), plane, turn)))


def acquired_section(study: Study, plane: Plane, series: AcquiredSeries, point: Point) -> AcquiredSection:
    """The slice of `series` that is nearest to `point`."""
    stack = _acquired_stack(_head_of(study), plane, _Geometry(as_tuples(series.to_grid), series.array.shape))
    return _through(point, AcquiredSection(plane, 0, study.grid.shape, stack, series))


def turned(turn: Turn | None, axis: np.ndarray, radians: float) -> Turn:
    """`turn` after a further rotation about `axis`."""
    cross = np.cross(np.eye(3), axis)
    rotation = np.eye(3) + math.sin(radians) * cross + (1 - math.cos(radians)) * cross @ cross
    return as_tuples(rotation @ (np.eye(3) if turn is None else turn))


@dataclass(frozen=True)
class _Geometry:
    """Hashable, and without a patient's voxels, which a cache must not keep."""

    affine: Turn
    shape: tuple[int, ...]


@dataclass(frozen=True)
class _HeadCube:
    """A cube of `side_mm` about the voxel `centre` holds all that is worth showing of `grid`."""

    grid: _Geometry
    centre: tuple[int, ...]
    side_mm: int


def as_tuples(matrix: np.ndarray) -> Turn:
    return tuple(map(tuple, matrix.tolist()))


def _head_of(study: Study) -> _HeadCube:
    side_mm = max(extent(study.brain_box)) + (80 if study.has_skull else 24)
    centre = tuple(map(round, middle(study.brain_box)))
    return _HeadCube(_Geometry(as_tuples(study.grid.affine), study.grid.shape), centre, side_mm)


def _through(point: Point, section: S) -> S:
    return section.at(min(max(int(section.indices_of(np.array([point]))[0]), 0), section.count - 1))


def _screen_axes(plane: Plane, axes: np.ndarray) -> np.ndarray:
    """`axes` are a volume's, in LPS order; they are returned in the order across, down and through `plane`."""
    origin, across, down = (np.array(plane.to_volume(*pixel, 0, (0, 0, 0))) for pixel in ((0, 0), (1, 0), (0, 1)))
    return axes @ np.column_stack([across - origin, down - origin, np.eye(3)[plane.axis]])


def _stack(head: _HeadCube, axes: np.ndarray, first_centre: np.ndarray, count: int) -> SectionStack:
    """Pixels are centred on `first_centre`, so that those of an unturned stack are the grid's own voxels."""
    reach = head.side_mm // 2
    corner = first_centre - (reach + 0.5) * (axes[:, 0] + axes[:, 1])
    letters = letters_along(*(np.array(head.grid.affine)[:3, :3] @ axes[:, :2]).T)
    return SectionStack(corner, axes, (2 * reach + 1, 2 * reach + 1), count, letters)


@lru_cache(12)
def _turned_stack(head: _HeadCube, plane: Plane, turn: Turn) -> SectionStack:
    axes = _screen_axes(plane, np.array(turn))
    corners = np.array(list(product(*((0, size - 1) for size in head.grid.shape))))
    depths = np.rint((corners - head.centre) @ axes[:, 2])
    return _stack(head, axes, head.centre + depths.min() * axes[:, 2], int(np.ptp(depths)) + 1)


@lru_cache(24)
def _acquired_stack(head: _HeadCube, plane: Plane, series: _Geometry) -> SectionStack:
    to_grid = np.array(series.affine)
    across, down, step = _screen_axes(plane, to_grid[:3, :3]).T
    across = across / np.linalg.norm(across)
    down = down - (down @ across) * across
    axes = np.column_stack([across, down / np.linalg.norm(down), step])
    centre_index = np.linalg.solve(to_grid, [*head.centre, 1])[plane.axis]
    return _stack(head, axes, head.centre - centre_index * step, series.shape[plane.axis])


def _sampler(section: ObliqueSection) -> PlaneSampler:
    return _sampler_of(section.stack, section.index, section.shape)


@lru_cache(8)
def _sampler_of(stack: SectionStack, index: int, shape: tuple[int, ...]) -> PlaneSampler:
    """A slice's scan, fused series and labels share one."""
    first = stack.corner + stack.axes @ (0.5, 0.5, index)
    return PlaneSampler(shape, first, stack.axes[:, 0], stack.axes[:, 1], stack.size)
