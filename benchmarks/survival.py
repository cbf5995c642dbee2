"""Time one patient's survival estimate, and a table's: python -m benchmarks.survival

The peers predict from models of the same size: lifelines for the Cox model, and scikit-learn for the papers'.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sklearn.neural_network import MLPRegressor
from sklearn.svm import LinearSVC

from benchmarks.common import seconds
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.survival.estimate import Withheld, explained_estimate
from brats_viewer.survival.inputs import Subject
from brats_viewer.survival.library import SHIPPED, load_model
from brats_viewer.tables.writer import csv_bytes
from brats_viewer.workflows.survival_table import predict_table

TABLE_ROWS = 10_000


def milliseconds(work: partial) -> str:
    return f"{1000 * seconds(work, 200):.3f} ms"


def vote(members: list[LinearSVC], x: np.ndarray) -> int:
    return int(np.bincount([member.predict(x)[0] for member in members]).argmax())


def main() -> None:
    random = np.random.default_rng(0)
    x, classes = random.normal(size=(39, 50)), np.arange(39) % 3
    cohort = pd.DataFrame(random.normal(size=(852, 6))).add_prefix("x").assign(days=random.integers(1, 1500, 852))
    peers = {
        "default": partial(CoxPHFitter().fit(cohort, "days").predict_median, cohort[:1]),
        "svc-ensemble": partial(vote, [LinearSVC().fit(x[:, :30], classes) for _ in range(100)], x[:1, :30]),
        "ann": partial(MLPRegressor(early_stopping=True).fit(x, classes).predict, x[:1]),
    }
    for name in SHIPPED:
        model = load_model(name)
        typical = model.predictor.scale.mean
        features = dict(zip(model.predictor.inputs, typical, strict=True))
        subject = Subject(Clinical(age_years=71, resection="gtr"), TumourVolumes(20, 10, 50), features)
        assert not isinstance(explained_estimate(model, subject), Withheld)
        print(f"{name}: estimate with curve and drivers {milliseconds(partial(explained_estimate, model, subject))}")
        ours = milliseconds(partial(model.predictor.predict, typical[None]))
        print(f"  the prediction alone {ours}; the peer's {milliseconds(peers[name])}")
    with TemporaryDirectory() as folder:
        table, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        rows = [(n, random.integers(30, 85), "GTR", *random.integers(500, 60_000, 3)) for n in range(TABLE_ROWS)]
        table.write_bytes(csv_bytes([("id", "age", "resection", "ncr_mm3", "ed_mm3", "et_mm3"), *rows]))
        spent = seconds(partial(predict_table, load_model("default"), table, out), 3)
        print(f"a table of {TABLE_ROWS} rows, from file to file: {spent:.2f} s")


if __name__ == "__main__":
    main()
