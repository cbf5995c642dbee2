import json
import shutil
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from brats_viewer import InputError, SegmentationOptions, analyze, load_study, segment
from brats_viewer.cli import main
from brats_viewer.core.errors import Cancelled
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import NESTED_REGIONS, Region
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Sequence
from brats_viewer.demo.phantom import generate_phantom
from brats_viewer.runtime.worker import Worker
from brats_viewer.segmentation import inference
from brats_viewer.segmentation.doubts import doubts_from, failure_measures
from brats_viewer.segmentation.labelling import to_labels
from brats_viewer.segmentation.models.library import find_card
from brats_viewer.segmentation.prediction import Prediction
from brats_viewer.segmentation.uncertainty import find_uncertainty
from brats_viewer.training.segmentation.pack import read_packed
from brats_viewer.training.segmentation.patients import cohort_patients
from tests.patients import dice_by_region, pdf_pages, read, save

UNET_OF_0_2_0 = "9cef13fac979d350a607eeb5449c0bb582a97755"  # its file's object in git


def labelled(probabilities):
    return to_labels(dict(zip(NESTED_REGIONS, probabilities, strict=True)), find_card("unet").settings.clean_up)


def write_images(folder, images):
    for sequence, image in images.items():
        save(folder / f"{sequence.value}.nii", image)
    return folder


def test_dice_on_real_patients_is_the_cards(real_data, tmp_path):
    scores, flagged = [], 0
    for patient in sorted((real_data / "patients").iterdir()):
        assert main(["analyze", str(patient), "--out", str(tmp_path / patient.name)]) == 0
        flagged += "closely" in (tmp_path / patient.name / "result.json").read_text()
        experts = read(next(patient.glob("*seg.nii.gz")))
        scores.append(
            dice_by_region(read(tmp_path / patient.name / "segmentation.nii.gz"), np.where(experts == 3, 4, experts))
        )
    assert len(scores) == 7
    assert flagged <= 1
    assert np.mean(scores, axis=0) == pytest.approx(find_card("unet").mean_dice, abs=0.002)
    assert (np.mean(scores, axis=0) >= [0.913, 0.737, 0.816]).all()


def test_the_outline_that_ran_into_the_ventricles_is_flagged(real_data, tmp_path):
    command = ["git", "-C", Path(__file__).parent, "cat-file", "blob", UNET_OF_0_2_0]
    if not shutil.which("git") or (old := subprocess.run(command, capture_output=True, check=False)).returncode:
        pytest.skip("release 0.2.0's weights are in the repository's history, which is not here")
    (tmp_path / "old.safetensors").write_bytes(old.stdout)
    assert main(["models", "import", str(tmp_path / "old.safetensors")]) == 0
    study, _ = read_packed(real_data / "training-pack" / "BraTS-SSA-00096-000.npz")
    too_large, in_fluid = segment(study, SegmentationOptions("old")).doubts
    assert "of the brain" in too_large
    assert "ventricles" in in_fluid


def test_the_phantoms_tumour_is_found(phantom):
    study = load_study(phantom)
    found = segment(study, SegmentationOptions(device="cpu")).labels.full(study.grid.shape)
    assert min(dice_by_region(found, generate_phantom().labels)) > 0.8


def test_separate_lesions_are_kept(tmp_path):
    mirrored = {name: np.concatenate([image[:75:-1], image[76:]]) for name, image in generate_phantom().images.items()}
    labels = analyze(write_images(tmp_path, mirrored)).snapshot.labels
    assert min(np.count_nonzero(half == 4) for half in (labels[:76], labels[76:])) > 10_000


def test_no_tumour_is_a_result_that_rules_nothing_out(tmp_path):
    analyze(write_images(tmp_path, generate_phantom(tumour=False).images), tmp_path / "out", age=50)
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert result["volumes_ml"]["whole"] == 0
    assert result["survival"] is None
    assert (
        "No tumour found by the model. This does not rule out disease" in pdf_pages(tmp_path / "out" / "report.pdf")[0]
    )


def test_specks_go_small_lesions_stay_and_a_trace_of_enhancement_is_told():
    probabilities = np.zeros((3, 30, 30, 30), np.uint8)
    probabilities[0, 1:3, 1:3, 1:3] = 255
    probabilities[:, 20:23, 20:23, 20:23] = 255
    labels, notes = labelled(probabilities)
    assert np.bincount(labels.ravel()).tolist()[1:] == [27]
    assert "27 mm³" in notes[-1]


def test_an_unconvincing_area_is_left_out_and_told_and_a_sure_satellite_stays():
    probabilities = np.zeros((3, 30, 30, 30), np.uint8)
    probabilities[0, 1:11, 1:11, 1:11] = 170
    probabilities[0, 20:23, 20:23, 20:23] = 170
    probabilities[0, 21, 21, 21] = 250
    labels, (note,) = labelled(probabilities)
    assert np.count_nonzero(labels) == 27
    assert "left out an area of 1.0 mL" in note


@pytest.mark.parametrize("failure", ["none", "brain_share", "fluid_ml", "disagreement", "uncertain_share"])
def test_each_sign_of_failure_is_told_with_its_reason(failure):
    x, card = np.indices((100, 100, 100))[0], find_card("unet")
    outlined = x < (45 if failure == "brain_share" else 20)
    flair = np.where(outlined, 20 if failure == "fluid_ml" else 150, 100)
    whole = np.where(outlined, 255, 100 if failure == "uncertain_share" else 0).astype(np.uint8)
    prediction = Prediction({Region.WHOLE: whole}, 0.5 if failure == "disagreement" else None, card, "cpu")
    measures = failure_measures(prediction, 2 * outlined.astype(np.uint8), {Sequence.FLAIR: flair}, x >= 0)
    words = {
        "brain_share": "46% of",
        "fluid_ml": "200 mL",
        "disagreement": "50%",
        "uncertain_share": "unsure",
    }
    told = doubts_from(measures, card.settings.limits)
    assert [words[failure] in reason for reason in told] == ([] if failure == "none" else [True])


def test_a_gpu_that_fails_changes_nothing_but_the_device(patient, monkeypatch):
    study, on_cpu, tried = load_study(patient), inference.predict_on, []
    expected = segment(study, SegmentationOptions(device="cpu"))

    def predict_on(device, card, *arguments):
        tried.append((device, card.name))
        if device == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return on_cpu(device, card, *arguments)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(inference, "predict_on", predict_on)
    assert segment(study) == expected
    assert tried == [("cuda", "unet"), ("cpu", "unet")]


@pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="there is no GPU")
def test_the_gpu_agrees_with_the_cpu(phantom):
    study = load_study(phantom)
    on_gpu, on_cpu = (segment(study, SegmentationOptions(device=device)) for device in ("auto", "cpu"))
    assert on_gpu.device != "cpu"
    assert (
        min(dice_by_region(*(segmentation.labels.full(study.grid.shape) for segmentation in (on_gpu, on_cpu)))) >= 0.995
    )


def test_a_device_that_is_not_there(patient, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="no cuda device"):
        segment(load_study(patient), SegmentationOptions(device="cuda"))


def test_progress_rises_and_can_cancel_inside_the_network(patient):
    heard = []

    def progress(stage, fraction):
        heard.append(fraction)
        if fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        segment(load_study(patient), progress=progress)
    assert heard == sorted(heard)
    assert heard[-1] < 0.9


def test_doubtful_places_come_largest_first_and_skip_thin_borders():
    whole = np.zeros((50, 50, 50), np.uint8)
    whole[2:40, 2:40, 2] = 128
    whole[5:10, 5:10, 20:25] = 100
    whole[30:39, 30:39, 30:39] = 170
    whole[12:25, 12:25, 35:48] = 255
    places = find_uncertainty(
        Segmentation(Source.MODEL, "", Packed.of(whole * 0), {Region.WHOLE: Packed.of(whole)}), whole.shape
    ).places
    assert [(place.voxel, place.volume_ml) for place in places] == [((34, 34, 34), 0.729), ((7, 7, 22), 0.125)]


@pytest.mark.parametrize("name", ["BraTS2021_00008", "BraTS2021_01483", "Brats18_CBICA_AMH_1"])
def test_a_mirrored_healthy_hemisphere_has_no_lesion(real_data, tmp_path, name):
    study, labels = cohort_patients(real_data / "patients" / name)[0].read()
    half = next(side for side in (np.s_[:120], np.s_[:119:-1]) if not labels[side].any())
    healthy = {name: np.concatenate([scan.array[half], scan.array[half][::-1]]) for name, scan in study.scans.items()}
    assert not segment(load_study(write_images(tmp_path, healthy))).labels.values().any()


def test_without_t2_and_flair_a_helper_process_outlines_only_the_core(phantom):
    study = load_study(phantom)
    with closing(Worker()) as worker:
        segmentation = segment(replace(study, scans=dict(list(study.scans.items())[:2])), call=worker.call)
    assert set(np.unique(segmentation.labels.values())) == {0, 1, 4}
