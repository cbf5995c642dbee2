"""Small made-up visits of one head, whose folds tell it from another's."""

import numpy as np
from scipy import ndimage

from tests.patients import SEQUENCES, centred_affine, save, world_points

SHAPE = (72, 84, 64)
_BRIGHTNESS = {"t1": (400, 250, 330, 0, 330), "t1ce": (400, 250, 350, 0, 1000)}


def write_visit(folder, radius_mm, person=0, shift_mm=(0, 0, 0), stem="scan"):
    """An enhancing ball in oedema. The head lies `shift_mm` from the middle of the scanner."""
    points, affine = world_points(SHAPE, centred_affine(SHAPE)), centred_affine(SHAPE)
    affine[:3, 3] += shift_mm
    brain = np.square(points / (33, 39, 29)).sum(-1) < 1
    distance = np.linalg.norm(points - (-10, 8, 4), axis=-1)
    labels = np.select([distance < radius_mm, distance < radius_mm + 3], [4, 2]).astype(np.uint8) * brain
    folds = ndimage.gaussian_filter(np.random.default_rng(person).normal(size=SHAPE), 2)
    noise = np.random.default_rng(round(100 * radius_mm))
    folder.mkdir(parents=True, exist_ok=True)
    for name in SEQUENCES:
        tissue = np.take(_BRIGHTNESS.get(name, (400, 800, 700, 0, 600)), labels) + 35 * folds / folds.std()
        save(folder / f"{stem}_{name}.nii", ((tissue + noise.normal(0, 8, SHAPE)) * brain).astype(np.int16), affine)
    save(folder / f"{stem}_seg.nii", labels, affine)
    return folder
