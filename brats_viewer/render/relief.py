"""The tumour inside a translucent brain, for print. It is shaded from depth maps, so it needs no OpenGL."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from brats_viewer.core.geometry.boxes import bounding_box, corner, middle, whole
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import Compartment
from brats_viewer.core.study import Study
from brats_viewer.render.picture import Framing
from brats_viewer.render.slices import rgb

_BRAIN_COLOUR = "#c9d2de"
_OPACITY = {Compartment.CAVITY: 1.0, Compartment.NECROSIS: 1.0, Compartment.ENHANCING: 0.85, Compartment.OEDEMA: 0.3}
_LIGHT = np.array([-0.35, -0.45, 0.82], np.float32)  # from the upper left
_LEVEL = 0.45  # a little under a half, so that a stroke on a single slice shows


class Relief(NamedTuple):
    title: str
    frame: Framing
    picture: Image.Image


def reliefs(study: Study, labels: np.ndarray, pixels: int) -> list[Relief]:
    """From below, from the front and from the left, so that the sides are those of the slices."""
    layers = [(*_field(study.brain, 2, 1.0), _BRAIN_COLOUR, 0.42)]
    if box := bounding_box(labels):
        for compartment, opacity in _OPACITY.items():
            if (region := labels[box] == compartment).any():
                field, origin, step_mm = _field(region, 1, 0.8)
                layers.append((field, origin + corner(box), step_mm, compartment.colour, opacity))
    views = []
    for plane, title in zip(Plane, ("From below", "From the front", "From the side"), strict=True):
        frame, picture = Framing.of(study, plane), Image.new("RGB", (pixels, pixels))
        for field, origin, step_mm, colour, opacity in layers:
            shaded = _shaded(field, plane, colour, opacity)
            scale = pixels * step_mm / frame.side_mm
            shaded = shaded.resize(
                (round(shaded.width * scale), round(shaded.height * scale)), Image.Resampling.BICUBIC
            )
            across, down = frame.locate(tuple(origin + step_mm * np.array(middle(whole(field.shape)))))
            at = (round(across * pixels - shaded.width / 2), round(down * pixels - shaded.height / 2))
            picture.paste(shaded, at, shaded)
        views.append(Relief(title, frame, picture))
    return views


def _field(region: np.ndarray, step_mm: int, smoothing: float) -> tuple[np.ndarray, np.ndarray, int]:
    """The region blurred, with the voxel coordinates of its first element."""
    coarse, margin = region[::step_mm, ::step_mm, ::step_mm], 3
    box = bounding_box(coarse) or (slice(0, 1),) * 3
    field = ndimage.gaussian_filter(np.pad(coarse[box], margin).astype(np.float32), smoothing, truncate=2.5)
    return field, (corner(box) - margin) * step_mm, step_mm


def _shaded(field: np.ndarray, plane: Plane, colour: str, opacity: float) -> Image.Image:
    """The surface at `_LEVEL`, as the viewer of `plane` meets it."""
    rays = np.moveaxis(np.flip(field, 0) if plane is Plane.SAGITTAL else field, plane.axis, 0)
    first = (rays > _LEVEL).argmax(axis=0)[None]
    inside, before = (np.take_along_axis(rays, index, 0)[0] for index in (first, first - 1))
    depth = first[0] - (inside - _LEVEL) / np.maximum(inside - before, 1e-3)
    # Beyond the edge the surface falls away steeply, which darkens the rim.
    depth = np.where(first[0] > 0, depth, ndimage.maximum_filter(depth * (first[0] > 0), 3) + 2)
    depth, cover = (plane.cut(np.expand_dims(each, plane.axis), 0) for each in (depth, rays.max(axis=0)))
    down, across = np.gradient(ndimage.gaussian_filter(depth, 0.6))
    lit = (across * _LIGHT[0] + down * _LIGHT[1] + _LIGHT[2]) / np.sqrt(across**2 + down**2 + 1)
    brightness = 0.3 + 0.7 * lit.clip(0)
    alpha = opacity * ((cover - _LEVEL) * 3 + 0.5).clip(0, 1)
    return Image.fromarray(np.dstack([*(brightness * value for value in rgb(colour)), 255 * alpha]).astype(np.uint8))
