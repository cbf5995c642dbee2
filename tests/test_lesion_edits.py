"""Lesions keep their ids through edits, and the reader's changes are undone and stored with the mask's."""

import csv
from contextlib import closing
from dataclasses import fields

import pytest

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.lesion_edits import Extent, LesionEdits
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.tables import result_content
from brats_viewer.features.lesions import editing
from brats_viewer.store.journal import Journal
from brats_viewer.store.lesion_encoding import encode_lesion_edits
from tests.patients import SHAPE

LINES = Diameters(20, (((9, 14), (21, 14)), ((15, 9), (15, 20))))


class Reader:
    def __init__(self, case):
        self.case, self.results = case, None
        self.paint((15, 14, 20), 6)
        self.paint((30, 38, 20), 8)

    def paint(self, centre, radius, label=4):
        self.case.mask.apply(bv.brush(SHAPE, centre, centre, radius, label))

    @property
    def findings(self):
        self.results = bv.compute_results(self.case.snapshot(), self.results)
        self.case.known_lesions = self.results.findings.footprints
        return self.results.findings

    @property
    def ids(self):
        return [lesion.id for lesion in self.findings.lesions]

    def edit(self, change, *arguments):
        self.case.mask.edit_lesions(change(self.case.lesion_edits, *arguments))


@pytest.fixture
def journal(patient):
    with closing(Journal(bv.load_study(patient))) as journal:
        journal.begin()
        yield journal


def test_a_lesion_keeps_its_id_name_and_lines_through_edits_and_reopening(journal):
    reader = Reader(journal.case)
    assert reader.ids == [1, 2]
    reader.edit(editing.with_lines, reader.findings.lesion(2), Extent.ENHANCING, LINES)
    reader.edit(lambda edits: edits.noting(2, name="Mrs Secret's"))
    reader.paint((15, 14, 20), 10)
    assert reader.ids == [2, 1]
    reader.paint((30, 38, 20), 9, label=0)
    assert reader.ids == [2]
    reader.paint((36, 20, 8), 4)
    assert reader.ids == [2, 3]
    reader.case.mask.undo()
    reader.case.mask.undo()
    assert reader.ids == [2, 1]
    journal.save()
    again = bv.compute_results(bv.stored_case(reader.case.study).snapshot())
    assert again.findings == reader.findings
    assert (again.findings.lesions[0].name, again.findings.lesions[0].diameters) == ("Mrs Secret's", LINES)
    assert "Secret" not in str(result_content(deidentified(again)))


def test_split_merge_add_and_targets_share_the_masks_history(journal):
    reader = Reader(journal.case)
    states = [reader.findings]
    with pytest.raises(bv.InputError, match="does not divide"):
        reader.edit(editing.with_split, states[0].lesion(1), bv.Plane.AXIAL, 20, ((0, 0), (5, 5)))
    reader.edit(editing.with_split, states[0].lesion(1), bv.Plane.AXIAL, 20, ((33.5, 25), (33.5, 50)))
    states.append(reader.findings)
    assert states[1].lesion(1).volume_ml + states[1].lesion(3).volume_ml == pytest.approx(states[0].lesion(1).volume_ml)
    reader.edit(editing.with_merge, states[1].lesion(2), states[1].lesion(3))
    states.append(reader.findings)
    assert sorted(reader.ids) == [1, 2]
    reader.edit(editing.with_added, states[2], Extent.ENHANCING, Diameters(5, LINES.lines))
    states.append(reader.findings)
    assert (states[3].lesion(4).outlined, states[3].lesion(4).target) == (False, True)
    reader.edit(editing.with_target, states[3], states[3].lesion(1), False)
    assert ({lesion.id for lesion in reader.findings.targets}, reader.findings.targets_by_reader) == ({2, 4}, True)

    edits = reader.case.lesion_edits
    assert len(encode_lesion_edits(edits)["notes"][0]) == len(fields(edits.notes[0]))
    reopened = bv.stored_case(reader.case.study)
    assert reopened.lesion_edits == edits
    reader.case = reopened
    for state in reversed(states):
        reopened.mask.undo()
        assert reader.findings == state
    assert reopened.lesion_edits == LesionEdits()
    reopened.mask.undo()
    assert reader.ids == [2]


def test_a_batch_marks_the_readers_lines_and_lists_each_lesion(journal, patient, tmp_path):
    reader = Reader(journal.case)
    reader.edit(editing.with_lines, reader.findings.lesion(2), Extent.ENHANCING, LINES)
    out = tmp_path.with_name(f"{tmp_path.name}-out")
    assert main(["batch", str(patient.parent), "--out", str(out)]) == 0
    (row,), lesions = (
        list(csv.DictReader((out / name).read_text("utf-8-sig").splitlines())) for name in ("cohort.csv", "lesions.csv")
    )
    assert (row["diameters_by_reader"], row["targets"]) == ("True", "2")
    assert [(each["lesion"], each["drawn_by_reader"]) for each in lesions] == [("1", "False"), ("2", "True")]
    assert (lesions[1]["long_diameter_mm"], lesions[1]["perpendicular_diameter_mm"]) == ("12.0", "11.0")
