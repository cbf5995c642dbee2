"""Rebuild the shipped survival models, and print how they score: fit_survival_model.py DATA WORK

DATA holds survival/, cases.csv and training-pack/. WORK gets what the models are trained on: cohorts.csv, which is
DATA's with IDH, MGMT, sex, VASARI findings and shape added, and pack/, a cohort folder of the pack's patients who
have a survival.
"""

import csv
import gzip
import sys
from pathlib import Path

import nibabel as nib
import numpy as np

from brats_viewer.cli import main
from brats_viewer.survival.library import shipped_file
from brats_viewer.tables.clinical import parse_idh, parse_mgmt
from brats_viewer.tables.writer import csv_bytes
from brats_viewer.training.segmentation.pack import read_packed

COHORT_COLUMNS = (
    "cohort",
    "id",
    "age",
    "days",
    "event",
    "resection",
    "also_in_brats2020",
    "ncr_mm3",
    "ed_mm3",
    "et_mm3",
)
# Our name: the table's column, and the values that mean yes.
VASARI = {
    "multifocal": ("f9_multifocal_or_multicentric", {"Multifocal"}),
    "deep_white_matter": ("f21_deep_wm_invasion", {"Present"}),
    "ependymal": ("f19_ependymal_invasion", {"Present"}),
    "crosses_midline": ("f23_cet_crosses_midline", {"True"}),
    "satellites": ("f24_satellites", {"Present"}),
    "central": ("f1_tumour_location", {"Thalamus", "Corpus Callosum", "Brainstem", "Insula"}),
    "left": ("f2_side_of_tumour_epicenter", {"Left"}),
}
CAPTK = {"roundness": "Roundness", "largest_piece_mm3": "LargestComponentSize"}
BRATS_SHAPE = np.array([240, 240, 155])


def rows_by(key: str, path: Path) -> dict[str, dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as stream:
        return {row[key]: row for row in csv.DictReader(stream)}


def write_cohorts(tables: Path, path: Path) -> Path:
    upenn, ucsf = (rows_by("ID", tables / f"{name}_clinical.csv") for name in ("upenn", "ucsf"))
    clinical = {id: (row["IDH1"], row["MGMT"], row["Gender"]) for id, row in upenn.items()}
    clinical |= {id: (row["IDH"], row["MGMT status"], row["Sex"]) for id, row in ucsf.items()}
    vasari = rows_by("id", tables / "brats2023_vasari.csv.gz")
    shapes = rows_by("SubjectID", tables / "upenn_shape_ET.csv")
    rows: list[list[object]] = [[*COHORT_COLUMNS, "idh", "mgmt", "male", *VASARI, *CAPTK]]
    for row in rows_by("id", tables / "cohorts.csv").values():
        id = row["upenn_id"] or row["id"]
        idh, mgmt, sex = clinical.get(id, ("", "", ""))
        seen = vasari.get(f"BraTS-GLI-{row['id21'][-5:]}-000")
        findings = [seen and int(seen[f"global__vasari_{column}"] in yes) for column, yes in VASARI.values()]
        shape = [shapes.get(id, {}).get(f"T1GD_ET_Morphologic_{column}") for column in CAPTK.values()]
        entries = [parse_idh(idh), parse_mgmt(mgmt), sex and int(sex == "M")]
        rows.append([*map(row.get, COHORT_COLUMNS), *entries, *findings, *shape])
    path.write_bytes(csv_bytes(rows))
    return path


def write_pack(data: Path, folder: Path) -> Path:
    cases = [row for row in rows_by("patient_id", data / "cases.csv").values() if row["split"] == "train"]
    cases = [row for row in cases if row["survival_days"]]
    for row in cases:
        name = row["patient_id"]
        (folder / name).mkdir(parents=True, exist_ok=True)
        packed = data / "training-pack" / f"{name}.npz"
        (study, labels), corner = read_packed(packed), np.load(packed)["corner"]
        arrays = {"seg": labels} | {sequence.value: scan.array for sequence, scan in study.scans.items()}
        padding = np.column_stack([corner, BRATS_SHAPE - corner - labels.shape])
        for title, array in arrays.items():
            image = nib.Nifti1Image(np.pad(array.astype(np.uint8), padding), study.grid.affine)
            nib.save(image, folder / name / f"{title}.nii.gz")
    columns = ("patient_id", "age", "survival_days", "resection")
    (folder / "survival.csv").write_bytes(csv_bytes([columns, *(map(row.get, columns) for row in cases)]))
    return folder


def train(name: str, *words: object) -> None:
    if status := main(["survival", "train", *map(str, words), "--out", str(shipped_file(name)), "--overwrite"]):
        sys.exit(status)


if __name__ == "__main__":
    data, work = map(Path, sys.argv[1:])
    work.mkdir(parents=True, exist_ok=True)
    train("default", write_cohorts(data / "survival", work / "cohorts.csv"))
    pack, measured = write_pack(data, work / "pack"), work / "pack.csv"
    train("svc-ensemble", pack, "--save-table", measured, "--method", "svc-ensemble", "--features", "suter-30")
    train("ann", measured, "--method", "ann")
