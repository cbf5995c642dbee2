"""A slice as a picture for print."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from brats_viewer.core.geometry.boxes import middle
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.remarks import Point
from brats_viewer.core.study import Study
from brats_viewer.render.slices import with_edges

_MARGIN_MM = 12
_PIXELS_PER_LINE = 330


@dataclass(frozen=True)
class Framing:
    """The square of a plane that a picture shows. `left` and `top` are a column and a row of `Plane.cut`."""

    plane: Plane
    shape: tuple[int, ...]
    left: int
    top: int
    side_mm: int

    @classmethod
    def of(cls, study: Study, plane: Plane, centre: Point | None = None, zoom: float = 1.0) -> Self:
        """At a zoom of 1, one size fits the brain in every plane, so all pictures share a scale."""
        side_mm = max(round((study.view_side_mm + 2 * _MARGIN_MM) / zoom), 1)
        column, row = plane.to_picture(centre or middle(study.brain_box), study.grid.shape)
        return cls(plane, study.grid.shape, round(column - side_mm / 2), round(row - side_mm / 2), side_mm)

    def locate(self, point: Point) -> tuple[float, float]:
        """Where voxel coordinates lie, as shares of the width and height."""
        column, row = self.plane.to_picture(point, self.shape)
        return (column - self.left) / self.side_mm, (row - self.top) / self.side_mm

    def enlarge(self, values: np.ndarray, pixels: int, resampling: Image.Resampling) -> Image.Image:
        square = (self.left, self.top, self.left + self.side_mm, self.top + self.side_mm)
        return Image.fromarray(values).crop(square).resize((pixels, pixels), resampling)


def slice_picture(
    frame: Framing, grey: np.ndarray, labels: np.ndarray, colours: np.ndarray, pixels: int
) -> Image.Image:
    """`grey` and `labels` are cuts of the frame's plane; `colours` is a `colour_table`."""
    picture = frame.enlarge(grey, pixels, Image.Resampling.BICUBIC).convert("RGB")
    enlarged = np.asarray(frame.enlarge(labels, pixels, Image.Resampling.NEAREST))
    overlay = Image.fromarray(with_edges(enlarged, max(round(pixels / _PIXELS_PER_LINE), 1)))
    overlay.putpalette(colours.tobytes(), "RGBA")
    overlay = overlay.convert("RGBA")
    picture.paste(overlay, mask=overlay)
    return picture
