"""Rebuild resources/models/weightings.json, and count what the checks of the sequences say on packed patients.

    python scripts/fit_weightings.py PACK_FOLDER

The counts for the weightings are cross-validated by patient. The limits for contrast were set on the same scans.
"""

import json
import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from brats_viewer.core.study import Sequence
from brats_viewer.intake.identify.appearance import Appearance
from brats_viewer.intake.identify.naming import weighting_of
from brats_viewer.intake.identify.verify import appearances, contrast_in
from brats_viewer.intake.identify.weighting import WEIGHTING_MODEL, WEIGHTINGS, log_chances, misplaced
from brats_viewer.training.segmentation.pack import read_packed

T1, T1C = Sequence.T1, Sequence.T1C
FOLDS = 10


def fit(features: np.ndarray) -> np.ndarray:
    """From (patient, sequence, feature), the weights that `log_chances` takes."""
    rows = features.reshape(-1, features.shape[-1])
    mean, deviation = rows.mean(axis=0), rows.std(axis=0)
    classes = np.tile([WEIGHTINGS.index(weighting_of(sequence)) for sequence in Sequence], len(features))
    model = LogisticRegression(max_iter=500).fit((rows - mean) / deviation, classes)
    slopes = model.coef_ / deviation
    return np.column_stack([slopes, model.intercept_ - slopes @ mean])


def contrast_outcomes(scans: dict[Sequence, Appearance]) -> list[str]:
    inputs = {
        "as published": {T1: scans[T1], T1C: scans[T1C]},
        "swapped": {T1: scans[T1C], T1C: scans[T1]},
        "T1c alone": {T1C: scans[T1C]},
        "T1 alone": {T1C: scans[T1]},
    }
    return [f"{name}: {', '.join(each.name for each in contrast_in(given) if each)}" for name, given in inputs.items()]


def main(pack: Path) -> None:
    counts: Counter[str] = Counter()
    measured = []
    for path in sorted(pack.glob("*.npz")):
        study, _ = read_packed(path)
        scans = appearances({sequence: scan.array for sequence, scan in study.scans.items()}, study.brain)
        assert scans
        measured.append([scan.weighting_features for scan in scans.values()])
        outcomes = contrast_outcomes(scans)
        counts.update(outcomes)
        if outcomes[0] != "as published: CLEAR, AS_ASSIGNED":
            print(path.stem, outcomes[0])
    features = np.array(measured)
    folds = np.arange(len(features)) % FOLDS
    for fold in range(FOLDS):
        weights = fit(features[folds != fold])
        for patient in features[folds == fold]:
            chances = {sequence: log_chances(row, weights) for sequence, row in zip(Sequence, patient, strict=True)}
            for order in permutations(Sequence):
                is_right = all(weighting_of(a) is weighting_of(b) for a, b in zip(order, Sequence, strict=True))
                asked = misplaced({name: chances[scan] for name, scan in zip(Sequence, order, strict=True)})
                counts[f"weightings {'right' if is_right else 'wrong'}: {'asked' if asked else 'accepted'}"] += 1
    for outcome, count in sorted(counts.items()):
        print(count, outcome)
    content = {"weightings": [each.value for each in WEIGHTINGS], "weights": fit(features).round(4).tolist()}
    WEIGHTING_MODEL.write_text(json.dumps(content) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
