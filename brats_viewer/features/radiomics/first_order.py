"""Statistics of the intensities inside a compartment."""

import numpy as np

BIN_WIDTH = 25


def bins_of(intensities: np.ndarray) -> np.ndarray:
    return np.floor(intensities / BIN_WIDTH).astype(int)


def first_order(intensities: np.ndarray) -> dict[str, float]:
    """From the normalised intensities of 1 mm³ voxels."""
    values = np.sort(intensities)
    positions = np.array([0.1, 0.25, 0.5, 0.75, 0.9]) * (values.size - 1)
    below, above = values[np.floor(positions).astype(int)], values[np.ceil(positions).astype(int)]
    p10, p25, median, p75, p90 = below + (above - below) * (positions % 1)
    robust = values[np.searchsorted(values, p10) : np.searchsorted(values, p90, side="right")]

    flat = values[0] == values[-1]
    centred = np.zeros_like(values) if flat else values - values.mean()
    squared = centred**2
    variance = squared.mean()
    energy = np.square(values).sum()
    bins = bins_of(values)
    ends = np.flatnonzero(np.diff(bins, append=bins[-1] + 1))
    shares = np.diff(ends, prepend=-1) / values.size
    return {
        "Mean": values.mean(),
        "Median": median,
        "Minimum": values[0],
        "10Percentile": p10,
        "90Percentile": p90,
        "Maximum": values[-1],
        "Range": values[-1] - values[0],
        "InterquartileRange": p75 - p25,
        "StandardDeviation": np.sqrt(variance),
        "Variance": variance,
        "MeanAbsoluteDeviation": np.abs(centred).mean(),
        "RobustMeanAbsoluteDeviation": np.abs(robust - robust.mean()).mean(),
        "Skewness": 0.0 if flat else (squared * centred).mean() / variance**1.5,
        "Kurtosis": 0.0 if flat else (squared * squared).mean() / variance**2,
        "Entropy": (shares * np.log2(1 / shares)).sum(),
        "Uniformity": np.square(shares).sum(),
        "RootMeanSquared": np.sqrt(energy / values.size),
        "Energy": energy,
        "TotalEnergy": energy,
        "Mode": (bins[ends[shares.argmax()]] + 0.5) * BIN_WIDTH,
    }
