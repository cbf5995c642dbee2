"""Rebuild resources/models/smart_click.safetensors: train_smart_click.py PACK CASES_CSV MODELS_OF_0.2.0 WORK_FOLDER

It begins with release 0.2.0's perceptrons, and needs that release's U-Net for real mistakes on patients whom it never
saw. What is in the work folder already is not made again.
"""

import csv
import sys
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from brats_viewer.editing.smart_click import WEIGHTS_FILE, Weights
from brats_viewer.segmentation.models.library import DEFAULT_MODEL
from brats_viewer.training.click.fitting import fitted, gather
from brats_viewer.training.click.lessons import cavity_dice, share_mended
from brats_viewer.training.click.mistakes import Mistake, as_published, simulated, with_hollow
from brats_viewer.training.segmentation.examples import Example, as_example
from brats_viewer.training.segmentation.pack import read_packed

SEEN_BY_OLD_UNET = 63
# These are never set aside, so that no person is on both sides.
SCANNED_TWICE = ("SSA-00076", "SSA-00081", "SSA-00115", "SSA-00121")
STEPS_AND_RATES = {"tumour": (3000, 2e-3), "cavity": (4000, 5e-3)}
THRESHOLDS = {"tumour.joining": 0.3, "tumour.threshold": 0.6, "cavity.joining": 0.5, "cavity.threshold": 0.5}


def write_mistakes(pack: Path, names: list[str], old_unet: str, work: Path) -> None:
    for number, name in enumerate(names):
        if (done := work / f"{name}.done").exists():
            continue
        torch.manual_seed(number)
        patient, random, is_new = read_packed(pack / f"{name}.npz"), Random(number), number >= SEEN_BY_OLD_UNET
        simulate = partial(simulated, Example.of(as_example(*patient), "cpu"), random=random)
        published = as_published(*patient, DEFAULT_MODEL)
        mistakes: dict[str, Mistake | None] = {"default": published}
        if is_new:
            mistakes["old"] = as_published(*patient, old_unet)
        else:
            mistakes["operated"] = simulate(DEFAULT_MODEL, operated=True, degraded=random.random() < 0.4)
        if number % 2:
            mistakes["degraded"] = simulate(old_unet if is_new else DEFAULT_MODEL, degraded=True)
        else:
            mistakes["hollow"] = with_hollow(published, np.random.default_rng(number))
        for kind, mistake in mistakes.items():
            if mistake:
                mistake.save(work / f"{name}.{kind}.npy")
        done.touch()


def first_draft(old_models: Path) -> Weights:
    """0.2.0's perceptrons for both tasks, with weights of zero for the features that they lacked."""
    weights = {name: np.array([value], np.float32) for name, value in THRESHOLDS.items()}
    for name, array in load_file(old_models / WEIGHTS_FILE.name).items():
        if name.endswith(".0.weight"):
            # Further maps, at the voxel and at the click; a cavity as either label, and among the probabilities.
            places = [26] * 11 + [-12] * 11 + [-8, -4, -3]
            array = np.insert(array, places + [-38] * 7 * name.startswith("fine"), 0, axis=1)
        weights |= {f"{task}.{name}": array for task in STEPS_AND_RATES}
    return weights


def main(pack: Path, cases: Path, old_models: Path, work: Path) -> None:
    with cases.open() as file:
        names = [row["patient_id"] for row in csv.DictReader(file) if row["split"] == "train"]
    work.mkdir(parents=True, exist_ok=True)
    write_mistakes(pack, names, str(old_models / "unet.safetensors"), work)
    aside = sorted(names[:SEEN_BY_OLD_UNET])[::6]
    aside += [name for name in names[SEEN_BY_OLD_UNET::3] if not any(twice in name for twice in SCANNED_TWICE)]
    paths = sorted(work.glob("*.npy"))
    held_out = [path for path in paths if path.name.split(".")[0] in aside]
    weights = draft = first_draft(old_models)
    taught = [path for path in paths if path not in held_out]
    rows = gather([path for path in taught if not path.match("*.hollow.npy")], weights, seed=0)
    for task, (steps, rate) in STEPS_AND_RATES.items():
        weights = fitted(weights, rows, task, steps, rate)
    # Halfway back keeps what 0.2.0's learnt from far more mistakes, and beats both ends on the patients set aside.
    weights |= {name: (weights[name] + draft[name]) / 2 for name in draft if name.startswith("tumour")}
    # The draft knew no cavity, so the fine stage has yet to meet the answers of a coarse one that does.
    cavities = [path for path in taught if path.match("*.hollow.npy") or path.match("*.operated.npy")]
    weights = fitted(weights, gather(cavities, weights, seed=1), "cavity", *STEPS_AND_RATES["cavity"])
    save_file(weights, WEIGHTS_FILE)
    for kind, unet in {"old": "0.2.0's", "default": "the default"}.items():
        shares = [share_mended(path, weights) for path in held_out if path.match(f"*.{kind}.npy")]
        print(f"Five clicks mend {np.mean(shares):.1%} of {unet} U-Net's wrong voxels: {np.round(shares, 2)}")
    scores = [dice for path in held_out if (dice := cavity_dice(path, weights)) is not None]
    print(f"One click finds a cavity with a Dice of {np.mean(scores):.2f}: {np.round(scores, 2)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
