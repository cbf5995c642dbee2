import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from brats_viewer import Clinical, load_label_map, load_study, stored_case
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Region
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.editing.mask import Mask
from brats_viewer.runtime.paths import case_file
from brats_viewer.store.catalogue import delete_case, stored_cases
from brats_viewer.store.database import InUse, StoreError
from brats_viewer.store.journal import Journal
from tests.editing_until_killed import stroke
from tests.patients import SHAPE, save, write_patient


@pytest.fixture
def journal(patient):
    journal = Journal(load_study(patient))
    journal.begin()
    yield journal
    journal.close()


def assert_stored(case):
    stored = stored_case(case.study)
    np.testing.assert_array_equal(stored.mask.labels, case.mask.labels)
    assert (stored.mask.segmentation, stored.clinical, stored.sign_off) == (
        case.mask.segmentation,
        case.clinical,
        case.sign_off,
    )


def test_every_change_is_stored_as_it_is_made(journal, patient):
    case = journal.case
    imported = load_label_map(patient / "case_seg.nii.gz", case.study)
    automatic = Segmentation(
        Source.MODEL,
        "net",
        imported.labels,
        dict.fromkeys((Region.CAVITY, Region.CORE), imported.labels),
        ("a note",),
        "cpu",
    )
    for change in (
        lambda: case.use(automatic),
        lambda: stroke(case.mask, 1),
        lambda: setattr(case, "clinical", Clinical("Zoë '; --", 61.5, "gtr", True, "GBM")),
        lambda: case.use(imported),
        case.mask.undo,
        case.mask.undo,
        case.mask.redo,
        lambda: case.sign("Reader"),
    ):
        change()
        assert_stored(case)
    assert case.sign_off.corrected_ml == np.count_nonzero(case.mask.labels != imported.labels.full(SHAPE)) / 1000


@pytest.mark.parametrize(
    "change",
    [
        lambda case: stroke(case.mask, 2),
        lambda case: case.mask.undo(),
        lambda case: setattr(case, "clinical", Clinical("x")),
    ],
)
def test_a_later_change_withdraws_the_sign_off(journal, change):
    stroke(journal.case.mask, 1)
    journal.case.sign("Reader")
    assert stored_case(journal.case.study).sign_off.reader == "Reader"
    change(journal.case)
    assert journal.case.sign_off is None
    assert stored_case(journal.case.study).sign_off is None


def test_killed_fifty_times_it_keeps_every_finished_stroke(patient):
    study, expected, random = load_study(patient), Mask(SHAPE), np.random.default_rng(0)
    for _ in range(50):
        command = [sys.executable, "-m", "tests.editing_until_killed", patient]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[1]) as editor:
            first = editor.stdout.readline()
            time.sleep(random.uniform(0, 0.03))
            editor.kill()
            finished = int((first + editor.stdout.read()).split()[-1])
        recovered = stored_case(study).mask
        assert recovered.revision in (finished, finished + 1)
        while expected.revision < recovered.revision:
            stroke(expected, expected.revision + 1)
        np.testing.assert_array_equal(recovered.labels, expected.labels)


def test_a_reused_folder_brings_nothing_back_and_a_moved_one_does(journal, patient):
    stroke(journal.case.mask, 1)
    moved = patient.rename(patient.with_name("moved"))
    assert not stored_case(load_study(write_patient(patient, seed=1))).mask.labels.any()
    assert stored_case(load_study(moved)).mask.labels.any()


def test_a_second_window_cannot_write_until_the_first_lets_go(journal):
    second = Journal(journal.case.study)
    second.restore()
    with pytest.raises(InUse):
        second.begin()
    with pytest.raises(InUse):
        delete_case(journal.case.study.fingerprint)
    stroke(journal.case.mask, 1)
    journal.close()
    second.begin()
    np.testing.assert_array_equal(second.case.mask.labels, journal.case.mask.labels)
    second.close()


def test_a_full_disk_is_reported_and_loses_nothing(journal):
    case = journal.case
    stroke(case.mask, 1)
    saved = case.mask.copy()
    journal._database.execute("PRAGMA max_page_count = 1")
    noise = np.random.default_rng(0).integers(0, 3, SHAPE, np.uint8)
    case.use(Segmentation(Source.FILE, "noise", Packed.of(noise)))
    stroke(case.mask, 2)
    assert "disk is full" in journal.failure
    np.testing.assert_array_equal(stored_case(case.study).mask.labels, saved)
    journal._database.execute("PRAGMA max_page_count = 100000")
    journal.save()
    assert journal.failure is None
    assert_stored(case)


@pytest.mark.skipif(sys.platform == "win32", reason="the user's data folder is private by its access list")
def test_only_the_user_can_read_it(journal, home):
    stroke(journal.case.mask, 1)
    paths = [home / "cases", *(home / "cases").iterdir()]
    assert len(paths) > 2
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths)


def test_listing_and_deleting(journal, patient, home):
    journal.case.clinical = Clinical(name="Somebody")
    journal.close()
    (listed,) = stored_cases()
    assert (listed.title, listed.folder) == ("patient · Somebody", patient)
    delete_case(listed.fingerprint)
    assert stored_cases() == []
    assert all(b"Somebody" not in path.read_bytes() for path in (home / "cases").iterdir())


def test_a_newer_or_damaged_case_is_left_untouched(journal):
    journal.close()
    path = case_file(journal.case.study.fingerprint)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, cause in ((path.read_bytes(), "newer"), (b"damaged" * 999, "cannot be read")):
        path.write_bytes(content)
        with pytest.raises(StoreError, match=cause):
            Journal(journal.case.study).begin()
        assert path.read_bytes() == content
        assert [case.title for case in stored_cases()] == ["Unreadable case"]


def write_plain_patient(folder):
    """Of whole numbers only, so that its fingerprint is the same on every machine."""
    folder.mkdir()
    image = np.pad(np.arange(1, 513, dtype=np.int16).reshape(8, 8, 8), 2)
    for offset, name in enumerate(("t1", "t1c", "t2", "flair"), 1):
        save(folder / f"{name}.nii", image * np.int16(offset))
    return folder


@pytest.mark.parametrize("version", [1, 2])
def test_a_case_of_each_format_opens_whole(tmp_path, home, version):
    shutil.copytree(Path(__file__).with_name("stored_formats") / str(version), home / "cases")
    case = stored_case(load_study(write_plain_patient(tmp_path / "plain")))
    markers = ("wildtype", "methylated") if version > 1 else ()
    assert case.clinical == Clinical("Synthetic", 61.5, "gtr", None, "Glioblastoma", *markers)
    assert (case.sign_off.reader, case.sign_off.corrected_ml) == ("Test", 0.007)
    assert np.bincount(case.mask.labels.ravel()).tolist() == [1664, 0, 57, 0, 7]
    assert case.mask.labels[5, 5, 5] == 4
    segmentation = case.mask.segmentation
    assert (segmentation.source, segmentation.notes, segmentation.probabilities[Region.WHOLE].values().max()) == (
        Source.MODEL,
        ("A note.",),
        200,
    )
    assert np.count_nonzero(segmentation.labels.values()) == 64
    if version > 1:
        (image,) = case.remarks.key_images
        assert (case.remarks.comments, case.remarks.findings, image.caption) == (
            "A comment.",
            "My findings.",
            "A caption.",
        )
        assert (image.index, image.window, image.rulers) == (5, (0, 400), (((1, 2, 5), (6, 2, 5)),))
        assert [pair.lengths_mm for pair in case.lesion_edits.loose_lines] == [(4, 2)]
        assert (case.survival_choice.model, case.survival_choice.hidden) == ("ann", True)
        assert [transform[0, 3] for transform in case.study.alignment.transforms.values()] == [0.25]
