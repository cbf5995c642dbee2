import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from openpyxl import Workbook

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.workflows.batch.patient import analyse
from brats_viewer.workflows.batch.runners import LocalRunner
from brats_viewer.workflows.batch.worklist import State, stored_states
from tests.cases import store_corrected
from tests.patients import write_patient


@pytest.fixture
def cohort(tmp_path):
    for seed, name in enumerate(["HGG/007", "HGG/=SUM(A1)", "LGG/P-3"]):
        write_patient(tmp_path / "cohort" / name, seed=seed)
    (tmp_path / "ages.csv").write_text("Our patients\n\nPatient ID;Age\n7;61,5\np_3;40\nnobody;abc\n")
    return tmp_path / "cohort"


@pytest.fixture
def in_this_process(monkeypatch):
    """Saves starting processes where they are not what is tested. Lists the patients that were analysed."""
    analysed = []

    def here(_, task):
        analysed.append(task.id)
        return analyse(task)

    monkeypatch.setattr(LocalRunner, "analyse", here)
    return analysed


def words(cohort, *options, out="out", table="ages.csv"):
    folder = cohort.parent
    return [
        str(w) for w in ("batch", cohort, "--out", folder / out, "--clinical", folder / table, "--jobs", 1, *options)
    ]


def rows(cohort, out="out"):
    with (cohort.parent / out / "cohort.csv").open(encoding="utf-8") as stream:
        return {row["id"]: row for row in csv.DictReader(stream)}


def test_a_row_for_each_patient(cohort, capsys, in_this_process):
    case = store_corrected(cohort / "LGG" / "P-3", clinical=bv.Clinical(diagnosis="@GBM", resection="gtr"))
    (write_patient(cohort / "LGG" / "bad", seed=9) / "case_t2.nii.gz").write_bytes(b"\x1f\x8b")
    assert main(words(cohort)) == 2
    printed, table = capsys.readouterr(), rows(cohort)
    assert "match no folder (1): nobody" in printed.out
    assert "Failed: bad: case_t2.nii.gz cannot be read" in printed.err
    assert [(row["status"], row["mask"], row["age"]) for row in table.values()] == [
        ("ok", "automatic", "61.5"),
        ("ok", "automatic", ""),
        ("ok", "corrected", "40.0"),
        ("failed", "", ""),
    ]
    assert list(table) == ["007", "'=SUM(A1)", "P-3", "bad"]
    assert (table["P-3"]["diagnosis"], table["P-3"]["resection"]) == ("'@GBM", "gtr")
    result = json.loads((cohort.parent / "out" / "P-3" / "result.json").read_text())
    assert float(table["P-3"]["oedema_ml"]) == result["volumes_ml"]["oedema"] == case.mask.volumes.oedema_ml
    assert float(table["P-3"]["ed_original_shape_VoxelVolume"]) == (case.mask.labels == 2).sum()


def test_only_what_changed_is_done_again(cohort, in_this_process):
    def redone():
        in_this_process.clear()
        assert main(words(cohort, out="cohort/results")) == 0
        return in_this_process

    assert len(redone()) == 3
    assert redone() == []
    store_corrected(cohort / "HGG" / "007")
    assert redone() == ["007"]
    assert rows(cohort, "cohort/results")["007"]["mask"] == "corrected"
    (cohort.parent / "ages.csv").write_text("id,age\n007,61.5\nP-3,41\n")
    assert redone() == ["P-3"]
    write_patient(cohort / "LGG" / "P-3", seed=8)
    (cohort / "results" / "007" / "report.pdf").unlink()
    assert redone() == ["007", "P-3"]


def test_other_files_are_not_replaced(cohort, capsys, in_this_process):
    shutil.rmtree(cohort / "HGG")
    out = cohort.parent / "out"
    (out / "P-3").mkdir(parents=True)
    (out / "P-3" / "report.pdf").write_text("mine")
    assert main(words(cohort)) == 2
    assert (out / "P-3" / "report.pdf").read_text() == "mine"
    assert main(words(cohort, "--overwrite")) == 0
    assert main(words(cohort, "--hide-survival")) == 2
    (out / "cohort.csv").write_text("with my notes")
    assert main(words(cohort)) == 2
    assert main(words(cohort, out="cohort/LGG")) == 2
    errors = capsys.readouterr().err
    assert all(cause in errors for cause in ("other options", "cohort.csv exists", "among the patients' scans"))


def test_a_workbook_and_contradicting_rows(cohort, capsys, in_this_process):
    book = Workbook()
    for row in (["ID", "Age"], [7, 50], ["007", 51]):
        book.active.append(row)
    book.save(cohort.parent / "ages.xlsx")
    assert main(words(cohort, table="ages.xlsx")) == 2
    assert "lines 2 and 3: the two rows for 007 differ" in capsys.readouterr().err
    assert not (cohort.parent / "out").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="kills a process group")
def test_killed_and_resumed_it_gives_the_same_table(cohort, capsys):
    command = [sys.executable, "-m", "brats_viewer", *words(cohort)]
    with subprocess.Popen(command, start_new_session=True) as batch:
        while not (cohort.parent / "out" / "007" / ".row.json").exists() and batch.poll() is None:
            time.sleep(0.002)
        os.killpg(batch.pid, signal.SIGKILL)
    assert not (cohort.parent / "out" / "cohort.csv").exists()
    assert main(words(cohort)) == 0
    assert " 0 up to date" not in capsys.readouterr().out
    assert main(words(cohort, out="whole")) == 0
    assert rows(cohort) == rows(cohort, "whole")


def test_on_a_cluster(cohort, in_this_process, tmp_path):
    distributed = pytest.importorskip("distributed")
    # Stored under another folder's name, so only the worker's reading of the scans can tell.
    store_corrected(shutil.copytree(cohort / "LGG" / "P-3", tmp_path / "elsewhere"))
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        assert main(words(cohort, "--scheduler", cluster.scheduler_address)) == 0
    assert in_this_process == ["P-3"]
    assert [row["mask"] for row in rows(cohort).values()] == ["automatic", "automatic", "corrected"]


def test_the_worklists_states(cohort):
    places = sorted(cohort.glob("*/*"))
    store_corrected(places[1])
    store_corrected(places[2], "A. Reader")
    assert list(stored_states(places).values()) == [State.NEW, State.CORRECTED, State.SIGNED_OFF]


@pytest.mark.parametrize(("free_gb", "slots"), [(None, 6), (80, 6), (7.5, 2), (0, 1)])
def test_no_more_workers_start_than_the_gpu_holds(monkeypatch, free_gb, slots):
    monkeypatch.setattr("brats_viewer.workflows.batch.runners.free_gpu_gb", lambda device: free_gb)
    assert LocalRunner(6, "auto").slots == slots
