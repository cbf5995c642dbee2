"""What a training run draws: whose scans, and which simulations."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import Compartment
from brats_viewer.segmentation.metrics import score_regions
from brats_viewer.segmentation.models.checkpoints import file_content
from brats_viewer.segmentation.models.library import card_in
from brats_viewer.segmentation.networks.unet import UNet
from brats_viewer.training.segmentation import lesions
from brats_viewer.training.segmentation.augmentation import augmented
from brats_viewer.training.segmentation.cubes import read_cubes
from brats_viewer.training.segmentation.examples import (
    CAVITY,
    CORE,
    ENHANCING,
    T1,
    T1C,
    WHOLE,
    Example,
    Pool,
    as_example,
)
from brats_viewer.training.segmentation.patch import Placement, TrainingPatch
from brats_viewer.training.segmentation.patients import LabelledPatient, cohort_patients
from brats_viewer.training.segmentation.people import person_in
from brats_viewer.training.segmentation.preparation import prepare
from brats_viewer.training.segmentation.recipe import Recipe
from brats_viewer.training.segmentation.run import train
from brats_viewer.training.segmentation.surgery import operate
from tests.patients import write_patient


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    write_patient(folder / "p")
    return cohort_patients(folder)[0].read()


@pytest.fixture(scope="module")
def example(labelled):
    return Example.of(as_example(*labelled), "cpu")


def patches(example, count):
    torch.manual_seed(0)
    for seed in range(count):
        yield TrainingPatch(example, Placement(48, np.eye(3), example.core.mean(axis=0).round()), Random(seed))


def named(labelled, *names, ids=None):
    def patient(number, name):
        study = replace(labelled[0], patient_id=(ids or {}).get(name, name), fingerprint=f"{number:012}")
        return LabelledPatient(name, lambda: (study, labelled[1]))

    return [patient(number, name) for number, name in enumerate(names)]


def test_augmentation_keeps_images_and_labels_together(example):
    random, contrasts = Random(0), []
    torch.manual_seed(0)
    for _ in range(60):
        images, regions = augmented(example, lambda: example, [], 32, random)
        assert images.isfinite().all()
        assert (regions[[WHOLE, CORE]] >= regions[[CORE, ENHANCING]] - 1e-4).all()
        enhancing, rest = regions[ENHANCING] > 0.9, (regions[WHOLE] + regions[CAVITY] < 0.1) & (images[T1C] != 0)
        if enhancing.sum() > 30:
            contrasts.append(float(images[T1C][enhancing].mean() - images[T1C][rest].mean()))
    assert len(contrasts) > 20
    assert min(contrasts) > 1


def test_a_simulated_cavity_is_no_part_of_the_tumour(example):
    sizes = []
    for patch in patches(example, 8):
        operate(patch)
        cavity = patch.regions[CAVITY] > 0.5
        assert (patch.regions[WHOLE][cavity] < 0.5).all()
        sizes.append(int(cavity.sum()))
    assert np.median(sizes) > 1000


def test_what_is_bright_before_contrast_is_never_taught_as_enhancing(example):
    taught = set()
    for patch in patches(example, 20):
        before = patch.regions[CORE].clone()
        lesions.bleed(patch)
        new = (patch.regions[CORE] > 0.99) & (before == 0)
        if new.sum() > 100:
            gain = patch.images[T1C][new].median() / patch.images[T1][new].median()
            taught.add((bool(gain > 1.2), bool(patch.regions[ENHANCING][new].mean() > 0.5)))
            assert patch.needs_t1
    assert taught == {(False, False), (True, True)}


def test_a_real_cavity_is_taught_as_one(labelled):
    study, labels = labelled
    labels = np.where(labels == Compartment.NECROSIS, Compartment.CAVITY, labels)
    operated = Example.of(as_example(study, labels), "cpu")
    regions = next(patches(operated, 1)).regions.round()
    assert operated.operated
    assert regions[CAVITY].sum() == np.sum(labels == Compartment.CAVITY)
    assert not (regions[WHOLE] * regions[CAVITY]).any()


def test_a_cube_is_pasted_with_its_labels(example, tmp_path):
    cube = np.full((5, 20, 20, 30), 64, np.uint8)
    cube[-1] = 1
    cube[:, 6:14, 6:14, 9:21] = np.array([64, 64, 160, 160, Compartment.NECROSIS + 1])[:, None, None, None]
    np.savez(tmp_path / "cubes", cube)
    patch = next(patches(example, 1))
    patch.regions.zero_()
    lesions.paste(patch, *read_cubes(tmp_path / "cubes.npz", "cpu"))
    core = patch.regions[CORE] > 0.9
    assert core.sum() > 500
    assert patch.images[-1][core].mean() > 1.5


def test_every_patient_is_seen_in_the_first_pass_with_few_in_memory(monkeypatch):
    reads = []
    monkeypatch.setattr(Pool, "_read", lambda self, file: reads.append(file) or file)
    pool, random, drawn = Pool(list(range(1251)), "cpu", 0, batch=4), Random(0), set()
    for step in range(2000):
        drawn |= {pool.patient(step, slot, random) for slot in range(4)} | {pool.donor(step, random)}
        assert drawn == set(pool.seen(step + 1))
    assert len(pool.seen(313)) == 1251
    assert len(reads) < 2 * 1251
    assert pool._example.cache_info().currsize <= 80


def test_a_short_run_claims_only_the_patients_that_it_saw_and_adds_the_cavity(labelled, tmp_path):
    start, told = tmp_path / "three.safetensors", []
    start.write_bytes(file_content(UNet((8, 8, 8, 8), 3).state_dict(), {"network": "unet"}))
    recipe = Recipe(start=str(start), steps=1, hold_out=0, patch_mm=32, batch=2)
    card = train(named(labelled, *"abcde"), tmp_path / "run", recipe, "cpu", tell=told.append).card
    assert card.training_data.startswith("2 of a site's patients.")
    assert len(card.studies_seen) == 2
    assert "too short to see more than 2 of its 5" in told[-1]
    assert [region.key for region in card.settings.outputs] == ["whole", "core", "enhancing", "cavity"]


@pytest.mark.parametrize(
    ("dice", "proven"), [([0.95], False), ([0.95] * 4, False), ([0.7] * 9, False), ([0.9] * 5, True)]
)
def test_it_takes_several_people_to_prove_a_model(tmp_path, dice, proven):
    details = {"network": "unet", "dice": {f"Patient {n}": [score] * 3 for n, score in enumerate(dice)}}
    (tmp_path / "site.safetensors").write_bytes(file_content(UNet((8, 8, 8, 8)).state_dict(), details))
    assert card_in(tmp_path / "site.safetensors", "site").is_unproven is not proven


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("BraTS-GLI-00005-000", "BraTS-GLI-00005-101", True),
        ("UPENN-GBM-00055_11", "UPENN-GBM-00055_21", True),
        ("sub-01_ses-1", "sub-01/ses-2", True),
        ("Smith 2021-03-04", "smith_followup2", True),
        ("BraTS-GLI-00005-000", "BraTS-GLI-00006-000", False),
        ("case_001", "case_002", False),
    ],
)
def test_a_name_tells_the_person(one, other, same):
    assert (person_in(one) == person_in(other)) is same


def test_folds_keep_a_person_s_scans_together_and_hold_each_person_once(labelled, tmp_path):
    people = [{"a_visit1", "a_visit2"}, {"b", "c"}, {"d", "e"}, {"f"}]
    patients = named(labelled, *sorted(set().union(*people)), ids={"b": "MRN7", "c": "MRN7"})
    table, held_out = tmp_path / "people.csv", []
    table.write_text("Patient;Person\nd;1\nE;1\n")
    for number in (1, 2):
        split = prepare(patients, tmp_path, Recipe(fold=(number, 2), people=str(table)), lambda *_: None, print)
        aside = [{patient.name for patient in person} for person in split.set_aside(patients)]
        assert len(split.training) + sum(map(len, aside)) == len(patients)
        held_out += aside
    assert sorted(held_out, key=min) == people
    with pytest.raises(InputError, match="cohort lacks, such as 'd'"):
        prepare(patients[:2], tmp_path, Recipe(people=str(table)), lambda *_: None, print)


def test_lesion_wise_scores_count_each_missed_and_false_lesion():
    reference = np.zeros((80, 20, 20), np.uint8)
    reference[2:12, 5:15, 5:15] = reference[15:17, 5:15, 5:15] = 2  # near enough to be one lesion
    reference[40:45, 5:10, 5:10] = 2
    reference[60:62, 5:7, 5:7] = 2  # too small to count
    found = np.zeros_like(reference)
    found[2:12, 5:15, 5:15] = found[60, 5, 5] = found[75, 5, 5] = 2
    scores = score_regions(found, reference)["whole"]
    assert scores.lesion_dice == pytest.approx(2 * 1000 / 2200 / 3)
    assert scores.lesion_hd95_mm == pytest.approx((5 + 374 + 374) / 3)
    assert score_regions(reference, reference)["whole"][-2:] == (1, 0)
