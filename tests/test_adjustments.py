"""The reader's word on an alignment."""

import json

import numpy as np
import pytest

from brats_viewer import Adjustment, Choice, InputError, Sequence, analyze, brush, load_study, stored_case
from brats_viewer.cli import main
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.intake.prepare.overlay import Overlay
from brats_viewer.store.journal import Journal
from tests.patients import pdf_pages, write_unalignable


def moved(**adjustment):
    return Choice(adjustments={Sequence.FLAIR: Adjustment(**adjustment)})


def test_a_shift_moves_the_sequence_that_way_and_the_dialog_shows_the_same(patient):
    before, after = load_study(patient), load_study(patient, moved(shift_mm=(3, -2, 1)))
    expected = np.roll(before.scans[Sequence.FLAIR].array, (-3, 2, 1), (0, 1, 2))  # arrays run left, back and up
    np.testing.assert_array_equal(after.scans[Sequence.FLAIR].array[:-3], expected[:-3])
    assert after.preparation == ("FLAIR moved by the reader (3 mm right, 2 mm back, 1 mm up)",)
    adjustment = after.alignment.adjustments[Sequence.FLAIR]
    for study in (before, after):
        _, shown = Overlay.of(study, Sequence.FLAIR).slices(Plane.CORONAL, 20, adjustment)
        np.testing.assert_array_equal(shown, Plane.CORONAL.cut(after.scans[Sequence.FLAIR].array, 20))


@pytest.mark.parametrize(
    ("turn", "point", "goes_to", "words"),
    [
        ((90, 0, 0), (0, 1, 0), (0, 0, 1), "nose up"),
        ((0, 90, 0), (0, 0, 1), (1, 0, 0), "top to the right"),
        ((0, 0, 90), (0, 1, 0), (-1, 0, 0), "nose left"),
    ],
)
def test_a_turn_does_what_its_words_say(turn, point, goes_to, words):
    adjustment, centre = Adjustment(turn_degrees=turn), np.array([10, 20, 30, 1])
    np.testing.assert_allclose(
        adjustment.applied_to(None, centre) @ (np.add(centre, [*point, 0])), np.add(centre, [*goes_to, 0])
    )
    assert words in adjustment.describe("T2")


def test_a_failed_registration_is_accepted_on_the_command_line(tmp_path, capsys):
    folder = write_unalignable(tmp_path / "patient")
    words = ["analyze", str(folder), "--out", str(tmp_path / "out"), "--mask", str(folder / "case_seg.nii.gz")]
    assert main(words) == 2
    assert "--align t2=accept" in capsys.readouterr().err
    assert main([*words, "--labels", "brats2021", "--align", "T2=accept"]) == 0
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert "T2 alignment accepted by the reader" in result["preparation"]
    assert "automatic check does not confirm" in pdf_pages(tmp_path / "out" / "report.pdf")[0]


@pytest.mark.parametrize(
    ("align", "message"),
    [
        ({"t1c": "accept"}, "cannot be moved"),
        ({"dwi": "accept"}, "not a sequence"),
        ({"t2": "1,2"}, "not an alignment"),
        ({"t2": ""}, "not an alignment"),
        ({"t2": "nan,0,0"}, "up to 100 mm"),
    ],
)
def test_a_bad_adjustment_is_explained(patient, align, message):
    with pytest.raises(InputError, match=message):
        analyze(patient, align=align)


def test_an_adjustment_is_stored_keeps_the_edits_and_withdraws_the_sign_off_aloud(patient):
    journal = Journal(load_study(patient))
    journal.begin()
    journal.case.mask.apply(brush(journal.case.study.grid.shape, (20, 20, 20), (24, 20, 20), 3, 2))
    journal.case.sign("A. Reader")
    journal.close()

    adjusted = Journal(load_study(patient, moved(shift_mm=(1, 0, 0), turn_degrees=(0, 0, 2))))
    adjusted.restore()
    assert stored_case(load_study(patient)).sign_off is not None
    adjusted.begin()
    assert (adjusted.case.sign_off, adjusted.case.sign_off_withdrawn) == (None, True)
    assert ["sign-off is withdrawn" in note for note in adjusted.case.notes] == [True]
    np.testing.assert_array_equal(adjusted.case.mask.labels, journal.case.mask.labels)
    adjusted.case.sign("A. Reader")
    adjusted.close()

    again = stored_case(load_study(patient))
    assert (again.study.preparation, again.notes) == (adjusted.case.study.preparation, ())
    assert again.sign_off is not None
    np.testing.assert_array_equal(*(case.study.scans[Sequence.FLAIR].array for case in (again, adjusted.case)))
