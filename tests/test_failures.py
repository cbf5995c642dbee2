"""Failures get a clear message and lose nothing."""

import csv
import errno
import json
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.intake.identify.assign import UnsureOfSequences
from brats_viewer.runtime import staging
from brats_viewer.runtime.files import write_files
from brats_viewer.runtime.paths import case_file
from brats_viewer.runtime.pool import in_processes
from brats_viewer.runtime.progress import no_progress
from brats_viewer.runtime.worker import Worker
from brats_viewer.store.database import StoreError
from brats_viewer.workflows import analysis
from tests.cases import store_corrected
from tests.dicom_files import write_study
from tests.helper_calls import Particular, echo, fail_oddly, fail_particularly
from tests.patients import write_patient

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs what only Linux's file systems allow")
OLD, NEW = (dict.fromkeys(("mask", "features.csv", "report"), content) for content in (b"old", b"new"))


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_errors_cross_a_helper_process_intact(patient):
    def broken_pipe(stage, fraction):
        raise BrokenPipeError

    with closing(Worker()) as worker:
        with pytest.raises(Particular) as raised:
            worker.call(fail_particularly, progress=no_progress)
        assert (str(raised.value), raised.value.count, raised.value.retry) == ("There are 3 of them.", 3, None)
        with pytest.raises(RuntimeError, match="Odd: 1 and 2"):
            worker.call(fail_oddly, progress=no_progress)
        (patient / "other_t2.nii.gz").write_bytes((patient / "case_flair.nii.gz").read_bytes())
        with pytest.raises(UnsureOfSequences) as here:
            bv.load_study(patient)
        with pytest.raises(UnsureOfSequences) as there:
            worker.call(bv.load_study, patient, progress=no_progress)
        assert (str(there.value), there.value.cause) == (str(here.value), here.value.cause)
        with pytest.raises(BrokenPipeError):
            worker.call(echo, "first", progress=broken_pipe)
        assert worker.call(echo, "second", progress=no_progress) == "second"


def test_a_pool_keeps_the_order():
    assert list(in_processes(pow, [(2, power) for power in range(5)], jobs=2)) == [1, 2, 4, 8, 16]


@linux_only
def test_a_batch_names_its_failures_and_survives_an_odd_name(tmp_path):
    odd = os.fsdecode("Müller".encode("cp1252"))
    cohort = tmp_path / "cohort"
    store_corrected(write_patient(cohort / odd))
    (write_patient(cohort / f"{odd} 2", seed=1, stem=odd) / f"{odd}_t2.nii.gz").write_bytes(b"\x1f\x8b")
    write_study(tmp_path / "twice" / "a", enhanced=True)
    write_study(tmp_path / "twice" / "b", seed=1, PatientID="ANOTHER", enhanced=True)
    shutil.make_archive(cohort / "twice", "zip", tmp_path / "twice")  # as a folder, it would be a group of two
    assert main(["batch", str(cohort), "--out", str(tmp_path / "out"), "--jobs", "1"]) == 2
    rows = {row["id"]: row for row in csv.DictReader((tmp_path / "out" / "cohort.csv").read_text().splitlines())}
    assert rows[r"M\xfcller"]["mask"] == "corrected"
    assert "cannot be read" in rows[r"M\xfcller 2"]["error"]
    assert "more than one patient" in rows["twice"]["error"]


def test_a_damaged_case_is_reported_or_read_right_but_never_wrong(patient):
    case = store_corrected(patient, "A. Reader")
    path = case_file(case.study.fingerprint)
    whole, reported = path.read_bytes(), 0
    zeroed = [whole[:start] + bytes(200) + whole[start + 200 :] for start in range(0, len(whole) - 200, 67)]
    for content in (b"", whole[:100], whole[:-4096], *zeroed):
        path.write_bytes(content)
        try:
            found = bv.stored_case(case.study)
        except StoreError as error:
            reported += str(path) in str(error)
        else:
            assert (found.sign_off, found.mask.segmentation) == (case.sign_off, case.mask.segmentation)
            np.testing.assert_array_equal(found.mask.labels, case.mask.labels)
        assert path.read_bytes() == content
    assert reported > 20


@pytest.mark.parametrize("table", ["details", "outlines"])
def test_a_missing_key_is_damage(patient, tmp_path, capsys, table):
    case = store_corrected(patient)
    with closing(sqlite3.connect(case_file(case.study.fingerprint), isolation_level=None)) as database:
        stored = json.loads(database.execute(f"SELECT content FROM {table} WHERE id = 1").fetchone()[0])
        for missing in stored.keys() - {"format"}:
            rest = {key: value for key, value in stored.items() if key != missing}
            database.execute(f"UPDATE {table} SET content = ? WHERE id = 1", [json.dumps(rest)])
            with pytest.raises(StoreError, match="damaged"):
                bv.stored_case(case.study)
    assert main(["export", str(patient), "--csv", str(tmp_path / "a.csv")]) == 2
    assert "is damaged" in capsys.readouterr().err
    assert "cannot be read" in bv.analyze(patient, mask=patient / "case_seg.nii.gz").snapshot.notes[0]


@pytest.mark.parametrize("unnamed", [True, False])
@pytest.mark.parametrize("refusing", [(Path, "replace"), (Path, "unlink"), (staging.Staged, "publish")])
def test_a_locked_file_leaves_the_earlier_set_whole(tmp_path, monkeypatch, refusing, unnamed):
    if not unnamed:
        monkeypatch.setattr(staging, "_open_unnamed", lambda _: None)
    write_files(tmp_path, OLD, (), overwrite=False)
    step = getattr(*refusing)

    def locked(subject, *others, **options):
        if getattr(subject, "path", subject).name == "features.csv":
            raise PermissionError(errno.EACCES, "Permission denied")
        return step(subject, *others, **options)

    monkeypatch.setattr(*refusing, locked)
    with pytest.raises(bv.InputError, match=r"features\.csv cannot be replaced"):
        write_files(tmp_path, NEW, (), overwrite=True)
    assert held(tmp_path) == OLD


@linux_only
@pytest.mark.parametrize("event", ["os.fsync", "os.link"])
def test_a_kill_leaves_nothing_hidden_and_no_mixture(tmp_path, event):
    write_files(tmp_path, OLD, (), overwrite=False)
    script = f"""
import os, pathlib
from brats_viewer.runtime.files import write_files
calls, real = [], {event}
{event} = lambda *a, **k: os.kill(os.getpid(), 9) if calls else calls.append(real(*a, **k))
write_files(pathlib.Path({str(tmp_path)!r}), {NEW}, (), True)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert held(tmp_path) == (OLD if event == "os.fsync" else {"mask": b"new"})


def test_what_a_killed_writer_left_goes_and_a_live_one_is_let_be(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_open_unnamed", lambda _: None)
    (tmp_path / ".writing-folder").mkdir()
    for left in (".writing-folder/report.pdf", ".writing-file"):
        (tmp_path / left).write_text("identified")
    with closing(staging.Staged(tmp_path / "other")) as live:
        write_files(tmp_path, NEW, (), overwrite=False)
        live.publish()
    assert held(tmp_path) == NEW | {"other": b""}


def test_exports_have_the_permissions_of_any_new_file(tmp_path):
    (tmp_path / "plain").touch()
    write_files(tmp_path, NEW, (), overwrite=False)
    assert len({stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_too_little_memory(patient, tmp_path, monkeypatch, capsys, error):
    def exhaust(*_, **__):
        raise error

    monkeypatch.setattr(analysis, "segment", exhaust)
    assert main(["analyze", str(patient), "--out", str(tmp_path / "out")]) == 2
    assert "not enough memory" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
