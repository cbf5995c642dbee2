"""The small moves by which a search for a rigid alignment proceeds."""

import numpy as np

BRAIN_RADIUS_MM = 70
"""About how far a turn of one radian moves the brain's surface."""


def rigid_move(amounts: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """4x4, from three shifts and a rotation vector about `centre`."""
    angle = np.linalg.norm(amounts[3:])
    cross = np.cross(np.eye(3), amounts[3:] / (angle or 1))
    transform = np.eye(4)
    transform[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    transform[:3, 3] = centre + amounts[:3] - transform[:3, :3] @ centre
    return transform


def reach_mm(amounts: np.ndarray) -> float:
    """About the farthest that `rigid_move` moves any part of a brain."""
    return float(np.linalg.norm(amounts[:3]) + BRAIN_RADIUS_MM * np.linalg.norm(amounts[3:]))


def rigid_slopes(arms: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """(6, n): how an image changes with each amount, from its `gradients` at `arms` from the centre, both (3, n)."""
    turns = [arms[axis - 2] * gradients[axis - 1] - arms[axis - 1] * gradients[axis - 2] for axis in range(3)]
    return np.vstack([gradients, *turns])
