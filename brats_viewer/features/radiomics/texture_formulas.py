"""Texture features from their matrices, as pyradiomics' documentation defines them.

A matrix has a row for each grey in `greys`. Where it has a leading axis of directions, each feature is computed
for each direction and then averaged.
"""

import numpy as np

_EPSILON = np.spacing(1.0)

# Runs, zones and dependences share their formulas. Each name is that of the formula in the same place in `emphases`.
RUN_NAMES = (
    *("ShortRunEmphasis", "LongRunEmphasis", "LowGrayLevelRunEmphasis", "HighGrayLevelRunEmphasis"),
    *("ShortRunLowGrayLevelEmphasis", "ShortRunHighGrayLevelEmphasis"),
    *("LongRunLowGrayLevelEmphasis", "LongRunHighGrayLevelEmphasis"),
    *("GrayLevelNonUniformity", "RunLengthNonUniformity", "RunLengthNonUniformityNormalized"),
    *("GrayLevelVariance", "RunVariance", "RunEntropy", "GrayLevelNonUniformityNormalized", "RunPercentage"),
)
ZONE_NAMES = (
    *("SmallAreaEmphasis", "LargeAreaEmphasis", "LowGrayLevelZoneEmphasis", "HighGrayLevelZoneEmphasis"),
    *("SmallAreaLowGrayLevelEmphasis", "SmallAreaHighGrayLevelEmphasis"),
    *("LargeAreaLowGrayLevelEmphasis", "LargeAreaHighGrayLevelEmphasis"),
    *("GrayLevelNonUniformity", "SizeZoneNonUniformity", "SizeZoneNonUniformityNormalized"),
    *("GrayLevelVariance", "ZoneVariance", "ZoneEntropy", "GrayLevelNonUniformityNormalized", "ZonePercentage"),
)
DEPENDENCE_NAMES = (
    *("SmallDependenceEmphasis", "LargeDependenceEmphasis", "LowGrayLevelEmphasis", "HighGrayLevelEmphasis"),
    *("SmallDependenceLowGrayLevelEmphasis", "SmallDependenceHighGrayLevelEmphasis"),
    *("LargeDependenceLowGrayLevelEmphasis", "LargeDependenceHighGrayLevelEmphasis"),
    *("GrayLevelNonUniformity", "DependenceNonUniformity", "DependenceNonUniformityNormalized"),
    *("GrayLevelVariance", "DependenceVariance", "DependenceEntropy"),
)


def emphases(names: tuple[str, ...], counts: np.ndarray, greys: np.ndarray, sizes: np.ndarray) -> dict[str, float]:
    """From `counts[direction, grey, size]`."""
    if not len(counts):
        return {}
    total = counts.sum(axis=(1, 2))
    shares = counts / total[:, None, None]
    by_grey, by_size = shares.sum(axis=2), shares.sum(axis=1)
    bright, large = np.square(greys, dtype=float), np.square(sizes, dtype=float)
    dark, small = 1 / bright, 1 / large
    in_small, in_large = shares @ small, shares @ large
    grey_uniformity, size_uniformity = np.square(by_grey).sum(axis=1), np.square(by_size).sum(axis=1)
    values = [
        *(by_size @ small, by_size @ large, by_grey @ dark, by_grey @ bright),
        *(in_small @ dark, in_small @ bright, in_large @ dark, in_large @ bright),
        *(total * grey_uniformity, total * size_uniformity, size_uniformity),
        *(_moment(by_grey, greys, 2), _moment(by_size, sizes, 2), _entropy(shares)),
        *(grey_uniformity, 1 / (by_size @ sizes)),
    ]
    return dict(zip(names, np.mean(values, axis=1).tolist(), strict=False))


def co_occurrence(pairs: np.ndarray, greys: np.ndarray) -> dict[str, float]:
    """From `pairs[direction, grey, neighbour's grey]`, which is made symmetric."""
    if not len(pairs):
        return {"MCC": 1.0} if len(greys) == 1 else {}
    joint = (pairs + pairs.swapaxes(1, 2)) / (2 * pairs.sum(axis=(1, 2), keepdims=True))
    marginal, top = joint.sum(axis=2), greys[-1]
    by_sum, by_gap = _collect(joint, np.add.outer(greys, greys)), _collect(joint, abs(np.subtract.outer(greys, greys)))
    sums, gaps = np.arange(by_sum.shape[1], dtype=float), np.arange(by_gap.shape[1], dtype=float)
    mean, variance, contrast = marginal @ greys, _moment(marginal, greys, 2), by_gap @ gaps**2
    entropy, marginal_entropy = _entropy(joint), _entropy(marginal)
    information = 2 * marginal_entropy - entropy
    information[information < 1e-12] = 0  # a square root follows, which would magnify the rounding
    varies = np.count_nonzero(marginal, axis=1) > 1
    values = {
        "Autocorrelation": joint @ greys @ greys,
        "JointAverage": mean,
        "ClusterProminence": _moment(by_sum, sums, 4),
        "ClusterShade": _moment(by_sum, sums, 3),
        "ClusterTendency": _moment(by_sum, sums, 2),
        "Contrast": contrast,
        "Correlation": 1 - np.divide(contrast, 2 * variance, out=np.zeros_like(mean), where=varies),
        "DifferenceAverage": by_gap @ gaps,
        "DifferenceEntropy": _entropy(by_gap),
        "DifferenceVariance": _moment(by_gap, gaps, 2),
        "JointEnergy": np.square(joint).sum(axis=(1, 2)),
        "JointEntropy": entropy,
        "Imc1": np.divide(-information, marginal_entropy, out=np.zeros_like(mean), where=varies),
        "Imc2": np.sqrt(-np.expm1(-2 * information)),
        "Idm": by_gap @ (1 / (1 + gaps**2)),
        "Idmn": by_gap @ (1 / (1 + (gaps / top) ** 2)),
        "Id": by_gap @ (1 / (1 + gaps)),
        "Idn": by_gap @ (1 / (1 + gaps / top)),
        "InverseVariance": by_gap[:, 1:] @ gaps[1:] ** -2,
        "MaximumProbability": joint.max(axis=(1, 2)),
        "SumAverage": 2 * mean,
        "SumEntropy": _entropy(by_sum),
        "SumSquares": variance,
        "MCC": _maximal_correlation(joint, marginal),
    }
    return dict(zip(values, np.mean(list(values.values()), axis=1).tolist(), strict=True))


def grey_tone_difference(counts: np.ndarray, differences: np.ndarray, greys: np.ndarray) -> dict[str, float]:
    """From each grey's voxels, and the sum of their distances from the mean of their neighbours."""
    voxels, kinds = counts.sum(), len(greys)
    shares = counts / voxels
    weighted, total = shares * differences, differences.sum()
    gaps, both = np.abs(np.subtract.outer(greys, greys)), np.add.outer(shares, shares)
    spread = np.abs(np.subtract.outer(greys * shares, greys * shares)).sum()
    return {
        "Coarseness": 1 / weighted.sum() if total else 1e6,
        "Contrast": shares @ gaps**2 @ shares * total / (voxels * kinds * (kinds - 1)) if kinds > 1 else 0.0,
        "Busyness": weighted.sum() / spread if spread else 0.0,
        "Complexity": (gaps * np.add.outer(weighted, weighted) / both).sum() / voxels,
        "Strength": (both * gaps**2).sum() / total if total else 0.0,
    }


def _maximal_correlation(joint: np.ndarray, marginal: np.ndarray) -> np.ndarray:
    """Haralick's Q is similar to the square of a symmetric matrix, whose eigenvalues are far quicker to find."""
    if joint.shape[1] < 2:
        return np.ones(len(joint))
    # pyradiomics' epsilon shows in the sixth digit where the rarest greys decide the value.
    symmetric = joint / np.sqrt(marginal[:, :, None] * marginal[:, None, :] + _EPSILON)
    return np.sort(np.abs(np.linalg.eigvalsh(symmetric)))[:, -2]


def _collect(joint: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each direction, the sum of `joint` over each value of `keys`."""
    return np.array([np.bincount(keys.ravel(), shares.ravel()) for shares in joint])


def _moment(shares: np.ndarray, values: np.ndarray, order: int) -> np.ndarray:
    centred = values - (shares @ values)[:, None]
    return np.einsum("dv" + ",dv" * order + "->d", shares, *[centred] * order)


def _entropy(shares: np.ndarray) -> np.ndarray:
    shares = shares.reshape(len(shares), -1)
    return -np.einsum("dv,dv->d", shares, np.log2(np.maximum(shares, 1e-300)))
