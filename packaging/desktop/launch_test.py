"""Try a desktop build as a new user would: python -m pytest packaging/desktop/launch_test.py

A library that the recipe has missed shows only when its feature runs, so each feature runs once. BRATS_VIEWER_PROGRAM
names a program other than the one in dist/.
"""

# ruff: noqa: F811 - pytest finds the imported fixtures by name

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from pydicom import dcmread

from brats_viewer.runtime.paths import HOME_VARIABLE
from tests.conftest import home, real_data  # noqa: F401
from tests.pacs.fixtures import needs_orthanc, orthanc, scans  # noqa: F401
from tests.patients import write_patient
from tests.survival_data import made_up, write_table
from tests.visit_files import write_visit

BUILT = Path(__file__).resolve().parents[2] / "dist" / "brats-viewer"
PROGRAM = os.environ.get("BRATS_VIEWER_PROGRAM") or BUILT / {
    "win32": "brats-viewer.exe",
    "darwin": "BraTS Viewer.app/Contents/MacOS/brats-viewer",
}.get(sys.platform, "brats-viewer")
MOST_SECONDS = 300


def run(*words):
    done = subprocess.run(
        [PROGRAM, *map(str, words)], stdin=subprocess.DEVNULL, capture_output=True, timeout=MOST_SECONDS
    )
    assert done.returncode == 0 and b"Traceback" not in done.stderr, (done.stdout, done.stderr)
    return done.stdout.decode(errors="replace")


def assert_analysed(out):
    assert json.loads((out / "result.json").read_bytes())["volumes_ml"]["whole"] > 1
    assert (out / "report.pdf").read_bytes().startswith(b"%PDF")


def outlines_stored():
    count = 0
    for case in Path(os.environ[HOME_VARIABLE]).glob("cases/*.sqlite"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(case)) as database:
            count += bool(database.execute("SELECT count(*) FROM steps").fetchone()[0])
    return count


def test_doctor():
    print(run("doctor"))


def test_the_demo_without_a_window(tmp_path):
    run("demo", "--out", tmp_path)
    assert_analysed(tmp_path)


def test_a_raw_study(real_data, tmp_path):
    run("analyze", real_data / "raw" / "UPENN-GBM-00463_dicom.zip", "--out", tmp_path)
    assert_analysed(tmp_path)


def test_compare(tmp_path):
    visits = [write_visit(tmp_path / date, radius) for date, radius in (("2025-01-10", 8), ("2025-06-10", 12))]
    masks = ",".join(str(visit / "scan_seg.nii") for visit in visits)
    run("compare", *visits, "--masks", masks, "--labels", "brats2021", "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "comparison.json").read_bytes())["visits"][1]["response"]["class"] == "PD"
    assert (tmp_path / "out" / "comparison.pdf").read_bytes().startswith(b"%PDF")


def test_exports(scans, tmp_path):
    places = ["--dicom", tmp_path / "dicom", "--stl", tmp_path / "stl", "--png", tmp_path / "axial.png"]
    run("export", scans.folder, "--rtstruct", tmp_path / "contours.dcm", "--margin", 5, *places)
    assert dcmread(tmp_path / "contours.dcm").ROIContourSequence[0].ContourSequence
    assert {dcmread(path).Modality for path in (tmp_path / "dicom").glob("*.dcm")} >= {"SEG", "SR", "DOC"}
    assert any((tmp_path / "stl").iterdir())


@pytest.mark.parametrize("protocol", ["get", "web"])
def test_a_pacs(orthanc, scans, protocol, tmp_path):
    server = orthanc.servers[protocol]
    dimse = ["--host", server.host, "--port", server.port, "--ae-title", server.ae_title]
    run("pacs", "add", "ours", *(["--url", server.url] if server.url else dimse))
    assert scans.uid in run("pacs", "find", "ours", "--patient-id", "H-123")
    run("pacs", "get", "ours", scans.uid, "--needed", "--out", tmp_path / "study")
    run("analyze", tmp_path / "study", "--out", tmp_path / "out")
    before = orthanc.count()
    run("pacs", "send", "ours", tmp_path / "out" / "segmentation.dcm", "--preliminary")
    assert orthanc.count() == before + 1
    (sent,) = orthanc.rest("POST", "/tools/lookup", dcmread(tmp_path / "out" / "segmentation.dcm").SOPInstanceUID)
    orthanc.rest("DELETE", sent["Path"])  # the other protocol sends the same object, under the same UID


def test_a_batch_and_training(tmp_path):
    for number in range(2):
        write_patient(tmp_path / "cohort" / f"p{number}", seed=number)
    run("batch", tmp_path / "cohort", "--out", tmp_path / "out")
    assert (tmp_path / "out" / "cohort.csv").read_bytes().count(b",ok,") == 2
    run("segmentation", "train", tmp_path / "cohort", "--steps", 2, "--patch", 32, "--out", tmp_path / "run")
    assert (tmp_path / "run" / "model.safetensors").exists()
    table = write_table(tmp_path / "table.csv", made_up())
    run("survival", "train", table, "--method", "svc-ensemble", "--features", "age", "--repeats", 1, "--name", "ours")


@pytest.mark.parametrize(("words", "visits"), [(["demo"], 1), (["demo", "--follow-up"], 4)])
def test_the_window(words, visits, tmp_path):
    deadline, log = time.monotonic() + MOST_SECONDS, tmp_path / "log"
    platform = {"linux": "xcb", "win32": "windows", "darwin": "cocoa"}[sys.platform]
    with (
        log.open("wb") as stream,
        subprocess.Popen([PROGRAM, *words], stderr=stream, env=os.environ | {"QT_QPA_PLATFORM": platform}) as window,
    ):
        try:
            while outlines_stored() < visits:
                assert window.poll() is None, log.read_bytes()
                assert time.monotonic() < deadline, "the window stored no outline"
                time.sleep(0.2)
            with pytest.raises(subprocess.TimeoutExpired):
                window.wait(10)  # for the features, the survival chart and the 3D view
        finally:
            window.terminate()
    assert b"Traceback" not in log.read_bytes(), log.read_bytes()
