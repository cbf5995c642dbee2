"""`segmentation train` and `segmentation evaluate`."""

import csv
import shutil
import signal

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy import ndimage

from brats_viewer import load_label_map, load_study
from brats_viewer.cli import main
from brats_viewer.core.labels import Region
from brats_viewer.segmentation.metrics import MISSED_MM, score_regions
from brats_viewer.segmentation.models import library
from brats_viewer.store.journal import Journal
from brats_viewer.training.segmentation.patients import cohort_patients, signed_off_patients
from brats_viewer.training.segmentation.recipe import Recipe
from brats_viewer.training.segmentation.run import train
from brats_viewer.training.segmentation.trainer import Trainer
from tests.model_files import SHIPPED_UNET
from tests.patients import make_patient, read, save, write_patient

SMALL = ["--patch", "32", "--batch", "2"]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    for number in range(3):
        write_patient(folder / f"p{number}", seed=number)
    return folder


def run(*words):
    return main(["segmentation", *map(str, words)])


@pytest.mark.parametrize(("network", "steps"), [("unet", 150), ("pixelnet", 100)])
def test_a_network_learns_from_random_weights(cohort, tmp_path, network, steps):
    losses = []

    def progress(stage, fraction):
        if "loss" in stage:
            losses.append(float(stage.split()[-1]))

    recipe = Recipe(network, steps=steps, hold_out=1, patch_mm=32, batch=2, learning_rate=0.01)
    trained = train(cohort_patients(cohort), tmp_path, recipe, "cpu", progress=progress)
    assert np.mean(losses[-3:]) < 0.8 * np.mean(losses[:2])
    assert trained.card.mean_dice[0] > 0.6
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["model.safetensors"]


def test_a_stopped_run_resumes_to_the_same_weights(cohort, tmp_path, monkeypatch, capsys):
    words = ["train", cohort, "--steps", 4, "--seed", 7, "--device", "cpu", *SMALL, "--out"]
    assert run(*words, tmp_path / "whole") == 0
    step = Trainer.step

    def interrupted(self, number, rate):
        if number == 1:
            signal.raise_signal(signal.SIGINT)
        return step(self, number, rate)

    monkeypatch.setattr(Trainer, "step", interrupted)
    assert run(*words, tmp_path / "parts") == 130
    assert run(*words, tmp_path / "parts") == 2
    assert run(*words, tmp_path / "parts", "--resume") == 0
    assert "from step 2" in capsys.readouterr().err
    whole, parts = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "parts"))
    torch.testing.assert_close(whole, parts, atol=0, rtol=0)
    assert {k: (v.shape, v.dtype) for k, v in whole.items()} == {
        k: (v.shape, v.dtype) for k, v in load_file(SHIPPED_UNET).items()
    }
    assert run(*words, tmp_path / "whole") == 2


def test_signed_off_corrections_fine_tune_a_model_that_can_be_imported(cohort, tmp_path, capsys):
    assert run("train", "--signed-off", "--out", tmp_path / "site") == 2
    for number in range(3):
        study = load_study(cohort / f"p{number}")
        journal = Journal(study)
        journal.begin()
        corrected = save(tmp_path / "corrected.nii", np.minimum(make_patient()[1], 2))
        journal.case.use(load_label_map(corrected, study, "brats2021"))
        if number:
            journal.case.sign("Reader")
        journal.close()
    assert [set(np.unique(patient.read()[1])) for patient in signed_off_patients()] == [{0, 1, 2}] * 2

    words = ["--from", "unet", "--minutes", 0.005, "--hold-out", 1, *SMALL]
    assert run("train", "--signed-off", "--out", tmp_path / "site", *words) == 0
    assert "the model that it began from scores" in capsys.readouterr().out
    assert main(["models", "import", str(tmp_path / "site")]) == 0
    card = library.find_card("site")
    assert list(card.dice) == ["Patient 1"]
    assert "1 of a site's patients" in card.training_data
    assert card.is_unproven
    assert Region.CAVITY in card.settings.outputs
    tuned, shipped = load_file(card.weights), load_file(SHIPPED_UNET)
    assert all(torch.allclose(tuned[name], shipped[name], atol=1e-3) for name in shipped)
    assert run("evaluate", "--signed-off", "--model", "site") == 0
    assert "site was trained on these" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--minutes", "nan"], "--minutes"),
        (["--patch", 50], "multiple of 32"),
        (["--hold-out", 3], "leaves none"),
        (["--from", "cascade"], "not installed"),
        (["--from", "unet", "--model", "pixelnet"], "not a pixelnet"),
        (["--resume"], "no run to resume"),
        (["--fold", 3, 2], "--fold takes"),
        (["--fold", 1, 4], "there are 3"),
        (["--cubes", __file__], "not a file of tumour cubes"),
    ],
)
def test_a_run_that_cannot_start_names_the_cause_and_leaves_no_images(cohort, tmp_path, capsys, words, cause):
    assert run("train", cohort, "--out", tmp_path, "--steps", 1, *SMALL, *words) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("[!.]*"))


def test_unlabelled_and_doubled_patients_are_left_out(cohort, tmp_path, capsys):
    for name in ("a", "b", "c"):
        shutil.copytree(cohort / "p0", tmp_path / "cohort" / name)
    (tmp_path / "cohort" / "c" / "case_seg.nii.gz").unlink()
    assert run("train", tmp_path / "cohort", "--out", tmp_path / "run", "--steps", 1, *SMALL) == 0
    told = capsys.readouterr().err
    assert "b is left out. Its scans are those of a." in told
    assert "c is left out. Its folder needs exactly one label map" in told


def test_the_scores_agree_with_monai():
    metrics = pytest.importorskip("monai.metrics")
    fields = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(2, 40, 44, 36)), (0.6, 3, 3, 3))
    found, reference = np.array([0, 2, 1, 4], np.uint8)[np.digitize(fields / fields.std(), [0.5, 1, 1.5])]
    for region, scores in score_regions(found, reference).items():
        pair = [
            torch.from_numpy(Region[region.upper()].voxels_in(mask)).float()[None, None] for mask in (found, reference)
        ]
        confusion = metrics.get_confusion_matrix(*pair)
        expected = [
            metrics.compute_dice(*pair),
            metrics.compute_hausdorff_distance(*pair, include_background=True, percentile=95),
            *(metrics.compute_confusion_matrix_metric(name, confusion) for name in ("sensitivity", "specificity")),
        ]
        assert scores[:4] == pytest.approx([float(value) for value in expected], rel=1e-5)


def test_regions_that_are_absent():
    nothing, oedema = np.zeros((9, 9, 9), np.uint8), np.pad(np.full((3, 3, 3), 2, np.uint8), 3)
    assert score_regions(nothing, nothing)["whole"] == (1, 0, None, 1, 1, 0)
    assert score_regions(nothing, oedema)["whole"][:4] == (0, MISSED_MM, 0, 1)
    assert score_regions(oedema, nothing)["whole"] == (0, MISSED_MM, None, 1 - 27 / 729, 0, 374)


def test_a_perfect_mask_in_nnu_nets_numbering_scores_one(cohort, tmp_path):
    save(tmp_path / "p0.nii.gz", np.array([0, 2, 1, 0, 3], np.uint8)[read(cohort / "p0" / "case_seg.nii.gz")])
    assert run("evaluate", cohort, "--predictions", tmp_path, "--out", tmp_path / "scores.csv") == 0
    row = next(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert [float(row[f"dice_{region}"]) for region in ("whole", "core", "enhancing")] == [1, 1, 1]


def test_evaluate_scores_masks_from_elsewhere(cohort, tmp_path, capsys):
    reference = read(cohort / "p0" / "case_seg.nii.gz")
    save(tmp_path / "p0.nii.gz", reference)
    save(tmp_path / "P1_pred.nii", np.roll(reference, 2, axis=0))
    words = ["evaluate", cohort, "--predictions", tmp_path, "--out", tmp_path / "scores.csv"]
    assert run(*words) == 0
    assert "1 of 3 patients could not be scored" in capsys.readouterr().out
    rows = {row["patient"]: row for row in csv.DictReader((tmp_path / "scores.csv").read_text().splitlines())}
    assert list(rows) == ["p0", "p1", "Mean", "StdDev", "Median"]
    assert [float(row["hd95_mm_whole"]) for row in rows.values()] == pytest.approx([0, 2, 1, 2**0.5, 1])
    assert float(rows["p0"]["dice_core"]) == 1 > float(rows["p1"]["dice_core"])
    assert run(*words) == 2
