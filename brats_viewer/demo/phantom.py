"""A brain-like phantom with a ring-enhancing tumour in the left hemisphere, made from ellipsoids and noise."""

from typing import NamedTuple

import numpy as np

from brats_viewer.core.labels import Compartment
from brats_viewer.core.study import Sequence

SHAPE = (152, 184, 144)
AFFINE = np.array([[-1, 0, 0, 75.5], [0, -1, 0, 91.5], [0, 0, 1, -71.5], [0, 0, 0, 1]])

# Brightness in T1, T1c, T2 and FLAIR.
_WHITE_MATTER = (620, 600, 330, 400)
_GREY_MATTER = (470, 490, 480, 490)
_DEEP_GREY = (530, 540, 400, 440)
_FLUID = (180, 190, 1050, 110)
_OEDEMA = (470, 470, 720, 820)
_ENHANCING = (440, 1080, 620, 740)
_NECROSIS = (300, 310, 960, 600)
_VEIN = (400, 1200, 250, 250)

Triple = tuple[float, float, float]


class Phantom(NamedTuple):
    images: dict[Sequence, np.ndarray]
    labels: np.ndarray


def generate_phantom(*, tumour: bool = True, size: float = 1.0, satellite: bool = False, visit: int = 0) -> Phantom:
    """`size` scales the tumour's diameters, `satellite` adds a second lesion, and each `visit` has its own noise.

    Shapes are depths in millimetres, positive inside; x, y and z run left, back and up from the middle.
    """
    random = np.random.default_rng(7)
    middle = (np.array(SHAPE, np.float32) - 1) / 2
    x, y, z = (axis - centre for axis, centre in zip(np.indices(SHAPE, np.float32, sparse=True), middle, strict=True))
    sideways = np.abs(x)
    folds, swell, grain = (_noise(random, scale_mm) for scale_mm in (4.0, 8.0, 2.0))

    def ellipsoid(centre: Triple, radii: Triple, across: np.ndarray = sideways, up: np.ndarray = z) -> np.ndarray:
        """A mirrored pair, unless `across` is `x`."""
        terms = zip((across, y, up), centre, radii, strict=True)
        return (1 - np.sqrt(sum(((axis - middle) / radius) ** 2 for axis, middle, radius in terms))) * min(radii)

    cerebrum = np.minimum(
        ellipsoid((0, 0, 4), (67, 84, 60), sideways * (1 - y / 800)), z + 19 - np.maximum(-y - 20, 0) / 5
    )
    cerebrum = np.maximum(cerebrum, ellipsoid((39, -2, -19), (22, 44, 19)))
    cerebellum = ellipsoid((16, 44, -35), (33, 27, 19))
    stem = ellipsoid((0, 10, -32), (12, 13, 34))
    brain = np.maximum(np.maximum(cerebrum, cerebellum), stem) + 0.5 * swell

    # Sulci follow the zero lines of smooth noise, down to a depth that varies.
    callosum = ellipsoid((0, 0, 2), (60, 40, 25))
    sulci = np.maximum(np.abs(folds) * 4.5, cerebrum - 14 - 3 * swell)
    to_surface = np.minimum(np.minimum(cerebrum - 0.5, sulci), np.maximum(sideways - 0.4, callosum + 3))
    folia = np.maximum(np.abs(np.sin(cerebellum * 0.7 + folds)) * 3 + 0.4, cerebellum - 9)
    to_surface = np.maximum(np.maximum(to_surface, np.minimum(cerebellum - 0.5, folia)), 3 * stem)
    ventricles = np.maximum(
        ellipsoid((9, 2, 14), (6, 34, 7), sideways - (y + 10) ** 2 / 130, z + y**2 / 90),
        ellipsoid((0, 3, -4), (2, 13, 8)),
    )
    nuclei = np.maximum(ellipsoid((11, 10, -1), (9, 15, 9)), ellipsoid((24, -10, -2), (6, 15, 10)))

    layers = [
        (_GREY_MATTER, to_surface - 0.5),
        (_WHITE_MATTER, (to_surface - 3) / 1.5),
        (_DEEP_GREY, nuclei / 2),
    ]
    labels = np.zeros(SHAPE, np.uint8)
    if tumour:
        core = ellipsoid((35, 20, 19), (18 * size, 21 * size, 18 * size), x) + 1.6 * swell + 0.7 * folds
        if satellite:
            core = np.maximum(core, ellipsoid((-28, -38, 27), (7.5, 8.5, 7.5), x) + 0.5 * folds)
        oedema = (
            ellipsoid((33, 12, 19), (25 * size, 39 * size, 27 * size), x)
            + 2 * swell
            + np.minimum(to_surface, 6) * 1.5
            - 9
        )
        oedema = np.minimum(np.maximum(oedema, core + 2), np.minimum(brain - 3, -ventricles))
        necrosis = core - 5 + 1.3 * grain
        layers += [(_OEDEMA, oedema / 2.5), (_ENHANCING, core / 1.5), (_NECROSIS, necrosis / 2)]
        labels[oedema > 0] = Compartment.OEDEMA
        labels[core > 0] = Compartment.ENHANCING
        labels[(core > 0) & (necrosis > 0)] = Compartment.NECROSIS
    layers.append((_FLUID, ventricles))
    if not tumour:  # nothing else would show that contrast was given
        layers.append((_VEIN, ellipsoid((0, 20, 6), (2.5, 32, 3))))

    inside = brain > 0
    values = np.full((np.count_nonzero(inside), len(Sequence)), _FLUID, np.float32).T.copy()
    for brightness, depth in layers:
        values += (np.array(brightness, np.float32)[:, None] - values) * np.clip(depth[inside] + 0.5, 0, 1)
    values *= 1 + 0.015 * (swell + grain)[inside]
    random = np.random.default_rng(visit) if visit else random
    values += 11 * random.standard_normal(values.shape, np.float32)
    images = np.zeros((len(Sequence), *SHAPE), np.int16)
    for image, tissue in zip(images, values, strict=True):
        image[inside] = tissue.clip(1)
    return Phantom(dict(zip(Sequence, images, strict=True)), labels * inside)


def _noise(random: np.random.Generator, scale_mm: float) -> np.ndarray:
    """Smooth noise of unit deviation: coarse random values, enlarged one axis at a time."""
    field = random.standard_normal([int(size / scale_mm) + 1 for size in SHAPE], np.float32)
    for size in SHAPE:
        weights = np.exp(-0.5 * (np.arange(len(field))[:, None] - np.arange(size) / scale_mm) ** 2, dtype=np.float32)
        field = np.tensordot(field, weights, axes=(0, 0))
    return field / field.std()
