"""Made-up cohorts whose survival depends on age and on one feature."""

import csv

import numpy as np

from brats_viewer.tables.writer import csv_bytes
from brats_viewer.training.survival.patients import Patients


def made_up(count=120, noise=5, seed=0, censored=0.0):
    random = np.random.default_rng(seed)
    values = np.column_stack([random.uniform(30, 85, count), random.normal(size=(count, 1 + noise))])
    days = np.ceil(370 * np.exp((58 - values[:, 0]) / 40 - 0.6 * values[:, 1] + random.normal(0, 0.2, count)))
    died = random.random(count) >= censored
    days = np.where(died, days, np.ceil(days * random.random(count)))
    names = ("age", "signal", *(f"noise_{number}" for number in range(noise)))
    return Patients(np.array([f"P{row}" for row in range(count)]), names, values, days, died, np.full(count, ""))


def write_table(path, patients, **columns):
    volumes = np.random.default_rng(1).integers(200, 60_000, (3, len(patients)))
    columns = {
        "id": patients.ids,
        "days": patients.days,
        "event": patients.died.astype(int),
        **dict(zip(patients.names, patients.values.T, strict=True)),
        **dict(zip(("et_mm3", "ncr_mm3", "ed_mm3"), volumes, strict=True)),
        **columns,
    }
    path.write_bytes(csv_bytes([columns, *zip(*(np.asarray(each).tolist() for each in columns.values()), strict=True)]))
    return path


def read_rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))
