"""Enlarge a picture of labels with smooth borders."""

import numpy as np


def smoothly_enlarged(labels: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The label that weighs most at each of `rows` x `columns`, positions at which pixel n spans n to n + 1.

    The weights are quadratic B-splines. These give a pixel 9/16 at its own centre, so no voxel vanishes or changes
    its label there, and no border moves by more than half a voxel.
    """
    (down, rows_used), (across, columns_used) = _weights(rows, labels.shape[0]), _weights(columns, labels.shape[1])
    labels = labels[rows_used, columns_used]
    enlarged = np.zeros((rows.size, columns.size), np.uint8)
    most = 1 - down @ ((labels != 0).astype(np.float32) @ across.T)
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1:
        weight = down @ ((labels == label).astype(np.float32) @ across.T)
        np.putmask(enlarged, weight > most, np.uint8(label))
        np.maximum(most, weight, out=most)
    return enlarged


def _weights(positions: np.ndarray, size: int) -> tuple[np.ndarray, slice]:
    first = min(max(int(positions[0]) - 2, 0), size - 1)
    used = slice(first, max(min(int(positions[-1]) + 3, size), first + 1))
    distances = np.abs(positions[:, None] - 0.5 - np.arange(used.start, used.stop)).astype(np.float32)
    return np.where(distances < 0.5, 0.75 - distances**2, (1.5 - distances).clip(0) ** 2 / 2), used
