"""`brats-viewer compare`, and follow-up in a batch."""

import csv
import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import brats_viewer as bv
from benchmarks.alignment import CHANGES, later_visit, worst_error_mm
from brats_viewer.cli import main
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.intake.visits import order_is_known, visits_in
from brats_viewer.response.alignment import HeadsDiffer, align_visits
from brats_viewer.response.overlay import AlignedPrior
from brats_viewer.store.patient_encoding import decode_summary, encode_summary
from brats_viewer.text.response import lesion_rows
from brats_viewer.training.segmentation.pack import read_packed
from brats_viewer.workflows.batch import runners
from brats_viewer.workflows.follow_up_entries import parse_day
from brats_viewer.workflows.visits import outline_visit
from tests.patients import centred_affine, pdf_pages, read, save
from tests.response_cases import responses
from tests.visit_files import SHAPE, write_visit

DATES = ("2025-01-10", "2025-03-10", "2025-06-10")


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    parent = tmp_path_factory.mktemp("compare")
    for date, radius_mm, shift_mm in zip(DATES, (12, 8, 10), [(0, 0, 0), (9, -6, 4), (-3, 2, 0)], strict=True):
        write_visit(parent / "cohort" / "anna" / date, radius_mm, shift_mm=shift_mm)
    for name, person in (("a", 0), ("b", 0), ("stranger", 1)):
        write_visit(parent / name, 8 + len(name) / 10 + (name == "b") / 5, person)
    return parent


def folders(parent):
    return [parent / "cohort" / "anna" / date for date in DATES]


def masks(*folders):
    return ["--masks", ",".join(str(folder / "scan_seg.nii") for folder in folders), "--labels", "brats2021"]


def test_one_folder_with_several_dates(parent, tmp_path, capsys):
    told = ["--radiotherapy-end", "2024-12-13", "--drug", "Lomustine=2025-02-01", "--steroids", "4,?,2"]
    signing = ["--reader", "A. Reader", "--response", "pd"]
    words = ["compare", str(folders(parent)[0].parent), "--out", str(tmp_path), *masks(*folders(parent)), *told]
    assert main([*words, *signing]) == 0
    assert "2025-06-10  Progressive disease (PD)" in capsys.readouterr().out

    content = json.loads((tmp_path / "comparison.json").read_text())
    first, second, third = content["visits"]
    expected_ml = [np.count_nonzero(read(folder / "scan_seg.nii") == 4) / 1000 for folder in folders(parent)]
    assert [each["date"] for each in content["visits"]] == list(DATES)
    assert [each["volumes_ml"]["enhancing"] for each in content["visits"]] == expected_ml
    assert [(each["id"], each["enhancing_ml"]) for each in content["lesions"]] == [(1, expected_ml)]
    assert (first["response"], first["to_first"]) == (None, np.eye(4).tolist())
    assert np.array(second["to_first"]) @ [9, -6, 4, 1] == pytest.approx([0, 0, 0, 1], abs=0.2)
    assert [(each["response"]["class"], each["response"]["preliminary"]) for each in (second, third)] == [
        ("PR", True),
        ("PD", False),
    ]
    assert any("steroid dose was not entered" in reason for reason in second["response"]["reasons"])
    report = " ".join(pdf_pages(tmp_path / "comparison.pdf"))
    for expected in ("Signed by A. Reader", "Baseline, 2025-01-10", "Nadir, 2025-03-10", "Lomustine started"):
        assert expected in report
    assert main(words) == 2
    assert "--overwrite" in capsys.readouterr().err


def test_a_dated_folder_with_a_t1c_alone_is_a_visit(tmp_path):
    first = write_visit(tmp_path / "2025-01-10", 8)
    (tmp_path / "2025-04-02").mkdir()
    shutil.copy(first / "scan_t1ce.nii", tmp_path / "2025-04-02" / "UPENN-GBM-00001_21_T1GD.nii")
    assert [str(visit.date) for visit in visits_in(tmp_path)] == ["2025-01-10", "2025-04-02"]


def test_from_python_dated_visits_are_put_in_order(parent):
    visits = folders(parent)[1::-1]
    comparison = bv.compare(
        visits, masks=[each / "scan_seg.nii" for each in visits], labels="brats2021", criteria="volume"
    )
    assert responses(comparison) == "baseline PR?"


@pytest.mark.parametrize(
    ("visits", "options", "cause"),
    [
        ("a", [], "two visits or more"),
        ("a b", [], "--dates"),
        ("a b", ["--dates", "2025-01-10"], "2 visits, but --dates has 1"),
        ("a b", ["--dates", "2025-03-10,2025-01-10"], "oldest first"),
        ("a b", ["--dates", "2025-01-10,03/04/2025"], "could be 2025-03-04 or 2025-04-03"),
        ("a b", ["--dates", "2025-01-10,2025-02-30"], "not a date"),
        ("a b", ["--dates", "2025-01-10,28/03/25"], "not a date"),
        ("cohort/anna/2025-03-10 cohort/anna/2025-01-10", ["--dates", "2025-01-10,2025-03-10"], "are dated 2025-03-10"),
        ("a b", ["--dates", "2025-01-10,2025-03-10", "--steroids", "4,nan"], "not plausible"),
        ("a b", ["--dates", "2025-01-10,2025-03-10", "--status", "fine,stable"], "not one of"),
        ("a b", ["--dates", "2025-01-10,2025-03-10", "--baseline", "2025-02-10"], "none on"),
        ("a b", ["--dates", "2025-01-10,2025-03-10", "--reader", "X", "--response", "PD"], "comment"),
        ("a stranger", ["--dates", "2025-01-10,2025-03-10"], "heads do not match"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(parent, tmp_path, capsys, visits, options, cause):
    places = [parent / name for name in visits.split()]
    assert main(["compare", *map(str, places), "--out", str(tmp_path / "out"), *masks(*places), *options]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "text", ["20250328", "2025/3/28", " 2025-03-28T09:30 ", "28.03.2025", "3/28/2025", "28-Mar-2025", "March 28, 2025"]
)
def test_a_date_with_one_meaning_is_read_in_any_spelling(text):
    assert str(parse_day(text, "--dates")) == "2025-03-28"


@pytest.mark.parametrize(
    ("names", "is_known"),
    [
        ("visit2 visit10", True),
        ("pre-op post-op", True),
        ("baseline fu_a fu_b", True),
        ("january april", False),
        ("10.01.2025 02.03.2025", False),
        ("day30 week2", False),
    ],
)
def test_undated_visits_in_one_folder_need_names_that_give_their_order(parent, tmp_path, names, is_known):
    for name in names.split():
        shutil.copytree(parent / "a", tmp_path / name)
    if is_known:
        assert order_is_known(found := visits_in(tmp_path))
        assert [visit.title for visit in found] == names.split()
    else:
        with pytest.raises(bv.InputError, match="in which order"):
            bv.compare(tmp_path, dates=DATES[:2])


def test_a_prior_is_shown_where_the_current_study_has_the_same_anatomy(parent):
    prior, current = (bv.load_study(folder) for folder in folders(parent)[:2])
    aligned = AlignedPrior(prior, current, align_visits(current, prior).transform)
    labels = read(folders(parent)[0] / "scan_seg.nii")
    assert np.array_equal(aligned.labels(labels), labels)
    whole = aligned.scan(bv.Sequence.T1C).array
    assert np.median(np.abs(whole - current.scans[bv.Sequence.T1C].array)[current.brain]) < 15
    assert aligned.cut(bv.Sequence.T1C, Plane.CORONAL, 30) == pytest.approx(Plane.CORONAL.cut(whole, 30), abs=0.5)


def test_a_tall_lesion_has_not_grown_because_thin_slices_show_its_height(parent, tmp_path):
    offsets = np.indices(SHAPE).T - np.divide(SHAPE, 2)
    labels = 4 * (np.square(offsets / (8, 8, 18)).sum(-1).T < 1).astype(np.uint8)
    for date, step in zip(DATES, (3, 1), strict=False):
        (tmp_path / date).mkdir()
        for path in (parent / "a").iterdir():
            array = labels if "seg" in path.name else read(path)
            save(tmp_path / date / path.name, array[..., ::step], centred_affine(SHAPE) @ np.diag([1, 1, step, 1]))
    comparison = bv.compare(tmp_path, masks=sorted(tmp_path.glob("*/*seg.nii")), labels="brats2021")
    thick, thin = (each.summary for each in comparison.visits)
    assert thin.lesions[0].enhancing.product_mm2 > 1.9 * thick.lesions[0].enhancing.product_mm2
    assert responses(comparison) == "baseline SD"
    assert lesion_rows(comparison, 1)[0].note == "axial, to match the other visits"
    assert decode_summary(json.loads(json.dumps(encode_summary(thin)))) == thin


def test_a_mirrored_visit_is_refused(parent):
    prior, current = (bv.load_study(folder) for folder in folders(parent)[:2])
    flipped = {sequence: replace(scan, array=scan.array[::-1]) for sequence, scan in current.scans.items()}
    with pytest.raises(HeadsDiffer, match="left and right swapped"):
        align_visits(prior, replace(current, scans=flipped))


def test_a_batch_has_a_row_for_each_visit(parent, tmp_path, monkeypatch):
    monkeypatch.setattr(runners.LocalRunner, "analyse", lambda _, task: runners.analyse_here(task))
    cohort = shutil.copytree(parent / "cohort", tmp_path / "cohort")
    shutil.rmtree(cohort / "anna" / DATES[0])
    shutil.copytree(parent / "stranger", cohort / "bert")
    for folder in (*(cohort / "anna").iterdir(), cohort / "bert"):
        study = bv.load_study(folder)
        outline_visit(study, partial(bv.load_label_map, folder / "scan_seg.nii", study, "brats2021"))
    (table := tmp_path / "treatments.csv").write_text("ID;Treatment;Date\nanna;Radiotherapy end;2025-04-01\n")
    assert main(["batch", str(cohort), "--out", str(tmp_path / "out"), "--treatments", str(table), "--jobs", "1"]) == 0

    rows = list(csv.DictReader((tmp_path / "out" / "cohort.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["visit"], row["study_date"], row["response"]) for row in rows] == [
        ("anna", "1", DATES[1], ""),
        ("anna", "2", DATES[2], "PD"),
        ("bert", "1", "", ""),
    ]
    assert rows[1]["response_preliminary"].lower() == "true"
    assert "follow-up" in rows[1]["survival_withheld_reason"]
    assert (tmp_path / "out" / "anna" / "comparison.pdf").exists()
    assert (tmp_path / "out" / "anna" / "visit-2" / "result.json").exists()


@pytest.fixture(scope="module")
def packed(real_data):
    return read_packed(real_data / "training-pack" / "BraTS-SSA-00076-000.npz")


@pytest.mark.parametrize("change", CHANGES)
def test_a_real_head_moved_by_15_mm_and_15_degrees_is_aligned_within_half_a_millimetre(packed, change):
    study, labels = packed
    later, true = later_visit(study, labels, change, np.random.default_rng(CHANGES.index(change)))
    assert worst_error_mm(align_visits(study, later).transform, true, later) < 0.5


def test_a_real_follow_up_is_linked_and_another_person_is_not(packed, real_data):
    same, other = (read_packed(real_data / "training-pack" / f"BraTS-SSA-00{n}-000.npz")[0] for n in ("081", "115"))
    assert align_visits(packed[0], same).likeness > 0.45
    with pytest.raises(HeadsDiffer):
        align_visits(packed[0], other)
