"""The one interface behind which every method's fit predicts: named arrays, and a numpy function for each kind."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from brats_viewer.runtime.progress import no_progress
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.survival import remote
from brats_viewer.survival.curves import CLASS_DAYS, CLASSES, DAYS, days_until
from brats_viewer.survival.images import layers

Weights = dict[str, np.ndarray]
DEEP_FEATURES = tuple(f"deep_feature_{number}" for number in range(120))


class Fit(NamedTuple):
    kind: str
    weights: Weights


class SurvivalPrediction(NamedTuple):
    """`risk` orders the patients more finely than a class does. Only a Cox model has `curves` of its own."""

    days: np.ndarray
    risk: np.ndarray
    curves: np.ndarray | None = None


class Scale(NamedTuple):
    """Of each input among the training patients."""

    mean: np.ndarray
    deviation: np.ndarray
    least: np.ndarray
    most: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        values = np.where(np.isnan(values).all(axis=0), 0, values)
        least, most = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        return cls(np.nanmean(values, axis=0), np.where(most > least, np.nanstd(values, axis=0), 1), least, most)

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """An unknown value counts as the mean, and one beyond the training patients' as the last of theirs."""
        return np.nan_to_num((values.clip(self.least, self.most) - self.mean) / self.deviation)


@dataclass(frozen=True, eq=False)
class Predictor:
    """`extractor` is the CNN that gives those of `inputs` that are `DEEP_FEATURES`."""

    inputs: tuple[str, ...]
    scale: Scale
    fit: Fit
    extractor: Weights = field(default_factory=dict)

    @property
    def cnn(self) -> Weights:
        """The weights that hold its convolutions, if it has any."""
        return self.extractor or self.fit.weights

    @property
    def voxel_mm(self) -> int | None:
        """Of the images that it needs, if it does."""
        size = self.cnn.get("voxel_mm")
        return None if size is None else int(size.item())

    def convolved(self, images: np.ndarray | None, call: Caller = call_here) -> np.ndarray | None:
        """What its CNN's convolutions make of `images`, in the process of `call`; None if it has no CNN."""
        if images is None or not self.voxel_mm:
            return None
        weights = {name: array for name, array in self.cnn.items() if not name.startswith("dense")}
        return call(remote.convolved, weights, images, progress=no_progress)

    def predict(self, values: np.ndarray, seen: np.ndarray | None = None) -> SurvivalPrediction:
        """`values` is (patients, inputs), and `seen` is from `convolved`: one row of it stands for every patient.

        Days are whole, from 1 to `DAYS[-1]`, which stands for anything beyond the follow-up.
        """
        if self.extractor and seen is not None:
            values = values.copy()
            for name, column in zip(DEEP_FEATURES, deep_features(self.extractor, seen).T, strict=True):
                if name in self.inputs:
                    values[:, self.inputs.index(name)] = column
        x = self.scale.standardised(values)
        if "voxel_mm" in self.fit.weights and seen is not None:
            x = np.column_stack([np.broadcast_to(seen, (len(x), seen.shape[1])), x])
        prediction = _KINDS[self.fit.kind](self.fit.weights, x)
        return prediction._replace(days=np.rint(prediction.days).clip(1, DAYS[-1]))


def deep_features(weights: Weights, seen: np.ndarray) -> np.ndarray:
    """(images, DEEP_FEATURES): the activations of the two hidden dense layers, given the convolutions' output."""
    return np.column_stack(_activations(weights, seen)[:-1])


def _activations(weights: Weights, x: np.ndarray) -> list[np.ndarray]:
    *hidden, (last, last_bias) = layers(weights, "dense")
    outputs = [x]
    for matrix, bias in hidden:
        outputs.append(np.maximum(outputs[-1] @ matrix + bias, 0))
    return [*outputs[1:], outputs[-1] @ last + last_bias]


def _regressed(weights: Weights, standard_days: np.ndarray) -> SurvivalPrediction:
    mean, deviation = weights["days_scale"]
    return SurvivalPrediction(mean + deviation * standard_days.ravel(), -standard_days.ravel())


def _classified(support: np.ndarray, scores: np.ndarray) -> SurvivalPrediction:
    return SurvivalPrediction(CLASS_DAYS[support.argmax(axis=1)], scores[:, 0] - scores[:, -1])


def _cox(weights: Weights, x: np.ndarray) -> SurvivalPrediction:
    risk = x @ weights["coefficients"]
    curves = np.exp(-np.outer(np.exp(risk), weights["baseline_hazard"]))
    return SurvivalPrediction(np.nan_to_num(days_until(curves, 0.5), nan=DAYS[-1]), risk, curves)


def _dense(weights: Weights, x: np.ndarray) -> SurvivalPrediction:
    """A linear regression is a network without a hidden layer."""
    return _regressed(weights, _activations(weights, x)[-1])


def _vote(weights: Weights, x: np.ndarray) -> SurvivalPrediction:
    """One-versus-rest linear classifiers, (members, classes, inputs). The mean score settles a tied vote."""
    scores = np.tensordot(x, weights["coefficients"], (1, 2)) + weights["intercepts"]
    votes = np.eye(len(CLASSES))[scores.argmax(axis=2)].sum(axis=1)
    mean = scores.mean(axis=1)
    return _classified(np.where(votes == votes.max(axis=1, keepdims=True), mean, -np.inf), mean)


def _kernel(weights: Weights, x: np.ndarray) -> SurvivalPrediction:
    support = weights["support"]
    distances = np.square(x).sum(axis=1)[:, None] - 2 * x @ support.T + np.square(support).sum(axis=1)
    return _regressed(weights, np.exp(-weights["gamma"] * distances) @ weights["dual"] + weights["intercept"])


def _forest(weights: Weights, x: np.ndarray) -> SurvivalPrediction:
    """All trees' nodes lie end to end, and a leaf is its own child."""
    x, rows = x.astype(np.float32), np.arange(len(x))[:, None]  # scikit-learn's trees compare in single precision
    nodes = np.tile(weights["roots"], (len(x), 1))
    for _ in range(min(weights["depth"].item(), len(weights["left"]))):
        goes_left = x[rows, weights["input"][nodes]] <= weights["threshold"][nodes]
        nodes = np.where(goes_left, weights["left"][nodes], weights["right"][nodes])
    mean = weights["value"][nodes].mean(axis=1)
    return _regressed(weights, mean) if mean.shape[1] == 1 else _classified(mean, mean)


_KINDS: dict[str, Callable[[Weights, np.ndarray], SurvivalPrediction]] = {
    "cox": _cox,
    "dense": _dense,
    "vote": _vote,
    "kernel": _kernel,
    "forest": _forest,
}
