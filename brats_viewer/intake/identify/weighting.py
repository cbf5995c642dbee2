"""Tell T1, T2 and FLAIR apart by their looks, with a logistic model that scripts/fit_weightings.py fits."""

import json
from collections.abc import Mapping
from functools import cache
from itertools import permutations

import numpy as np

from brats_viewer.core.study import Sequence
from brats_viewer.intake.identify.naming import weighting_of
from brats_viewer.runtime.paths import RESOURCES

WEIGHTING_MODEL = RESOURCES / "models" / "weightings.json"
WEIGHTINGS = (Sequence.T1, Sequence.T2, Sequence.FLAIR)
# A name is evidence too, so the images overrule it only at these odds.
_ODDS_FOR_AN_EXCHANGE = 8
_ODDS_AGAINST_ONE = 50

LogChances = Mapping[Sequence, float]


def log_chances(features: np.ndarray, weights: np.ndarray | None = None) -> LogChances:
    """Of each weighting, from `Appearance.weighting_features`. Each row of `weights` ends in its intercept."""
    scores = (_shipped_weights() if weights is None else weights) @ np.append(features, 1)
    return dict(zip(WEIGHTINGS, (scores - np.logaddexp.reduce(scores)).tolist(), strict=True))


def misplaced(scans: Mapping[Sequence, LogChances]) -> dict[Sequence, Sequence]:
    """The `scans` that are not of their sequence's weighting, each with the weighting that it seems to have."""
    named = tuple(weighting_of(sequence) for sequence in scans)

    def fit(order: tuple[Sequence, ...]) -> float:
        return sum(chances[weighting] for chances, weighting in zip(scans.values(), order, strict=True))

    seeming = max(permutations(named), key=fit)
    if fit(seeming) - fit(named) < np.log(_ODDS_FOR_AN_EXCHANGE):
        seeming = named
    found = {}
    for (sequence, chances), weighting in zip(scans.items(), seeming, strict=True):
        if chances[weighting] < -np.log(_ODDS_AGAINST_ONE):
            found[sequence] = max(chances, key=chances.__getitem__)
        else:
            found[sequence] = weighting
    return {sequence: weighting for sequence, weighting in found.items() if weighting is not weighting_of(sequence)}


@cache
def _shipped_weights() -> np.ndarray:
    return np.array(json.loads(WEIGHTING_MODEL.read_bytes())["weights"])
