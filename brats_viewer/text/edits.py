"""What an editing operation has done."""

import numpy as np

from brats_viewer.core.labels import BACKGROUND


def change_made(before: np.ndarray, after: np.ndarray) -> str:
    """Such as '1.2 mL added, 0.3 mL relabelled', from the labels `before` and `after`. Empty if they are equal."""
    changed = before != after
    added, removed = (np.count_nonzero(labels[changed] == BACKGROUND) for labels in (before, after))
    counts = {"added": added, "removed": removed, "relabelled": np.count_nonzero(changed) - added - removed}
    return ", ".join(f"{_amount(int(count))} {kind}" for kind, count in counts.items() if count)


def _amount(voxels: int) -> str:
    return f"{voxels} mm³" if voxels < 100 else f"{voxels / 1000:.1f} mL"
