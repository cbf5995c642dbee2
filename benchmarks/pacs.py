"""Fetching beside DCMTK's getscu, and opening from a server beside a folder: python -m benchmarks.pacs DICOM_ZIP

Starts Orthanc and dcmqrscp on the loopback address, with the zip's series joined into one study. Needs a display.
A second argument runs only `fetching`, `opening` or `searching`.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from zipfile import ZipFile

from pydicom import dcmread
from pydicom.errors import InvalidDicomError

from benchmarks.common import seconds
from brats_viewer.pacs.fetching import fetch_series
from brats_viewer.pacs.search import find_series
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.server_list import add_server
from tests.pacs.servers import Dcmqrscp, Orthanc

STUDY_UID, PATIENT_ID, REPEATS = "2.25.1", "benchmark", 3


def one_study(archive: str, folder: Path) -> list[Path]:
    folder.mkdir()
    with ZipFile(archive) as packed:
        for number, name in enumerate(packed.namelist()):
            try:
                dataset = dcmread(packed.open(name))
            except InvalidDicomError:
                continue
            dataset.StudyInstanceUID, dataset.PatientID = STUDY_UID, PATIENT_ID
            dataset.save_as(folder / f"{number}.dcm")
    return sorted(folder.iterdir())


def fetching(title: str, servers: dict[str, Server], count: int, scratch: Path) -> None:
    def timed(fetch: Callable[[str], object], repeats: int = REPEATS) -> float:
        times = []
        for _ in range(repeats):
            out = mkdtemp(dir=scratch)
            times.append(seconds(partial(fetch, out)))
            assert sum(path.is_file() for path in Path(out).rglob("*")) == count
            shutil.rmtree(out)
        return statistics.median(times)

    def getscu(options: list[str], environment: dict[str, str], out: str) -> None:
        server = servers["get"]
        keys = ["-S", "-k", "QueryRetrieveLevel=STUDY", "-k", f"StudyInstanceUID={STUDY_UID}"]
        address = ["-aet", server.own_ae_title, "-aec", server.ae_title, server.host, str(server.port)]
        program = Path(shutil.which("dcmqrscp")).with_name("getscu")  # pynetdicom installs one of that name too
        subprocess.run([program, *options, "-od", out, *keys, *address], check=True, env=os.environ | environment)

    def call(server: Server, out: str) -> None:
        fetch_series(server, find_series(server, STUDY_UID), Path(out))

    def command(server: Server, out: str) -> None:
        words = ["-m", "brats_viewer", "pacs", "get", server.name, STUDY_UID, "--out", out]
        subprocess.run([sys.executable, *words], check=True, capture_output=True)

    print(f"{title}, {count} images{'call s':>12}{'command s':>12}")
    for server in servers.values():
        add_server(server, replacing=server.name)
        print(f"  {server.protocol:<20}{timed(partial(call, server)):8.2f}{timed(partial(command, server)):12.2f}")
    print(f"  {'getscu':<28}{timed(partial(getscu, [], {}), 1):12.2f}")
    tuned = partial(getscu, ["--bit-preserving", "--max-pdu", "131072"], {"TCP_NODELAY": "1"})
    print(f"  {'getscu, tuned':<28}{timed(tuned):12.2f}", flush=True)


def opening(servers: dict[str, Server], folder: Path, scratch: Path) -> None:
    """From the drop, or from choosing the study, to its pictures. Each time the cache and the store are empty."""
    from benchmarks.window import new_window
    from tests.window.pacs_driver import PacsDriver

    driver = new_window()
    pacs = PacsDriver(driver)
    driver.open(folder)  # loads the models

    def drop() -> None:
        driver.drop(folder)
        driver.wait(lambda: driver.workspace.case)

    def choose() -> None:
        pacs.search("", patient_id=PATIENT_ID)
        pacs.open()

    times: dict[str, list[float]] = {}
    for server in (None, *servers.values()) * REPEATS:
        driver.window.close_patient()
        os.environ["BRATS_VIEWER_HOME"] = mkdtemp(dir=scratch)
        if server:
            add_server(server)
            pacs.start("pacs_open")
        times.setdefault(server.protocol if server else "the folder", []).append(seconds(choose if server else drop))
        driver.settle()
    driver.close()
    for source, taken in times.items():
        print(f"  open from {source:<18}{statistics.median(taken):6.2f} s ({min(taken):.2f} to {max(taken):.2f})")


def searching(orthanc: Orthanc) -> None:
    from PySide6.QtCore import QTimer

    from benchmarks.window import new_window
    from tests.pacs.fixtures import tiny_series
    from tests.window.pacs_driver import PacsDriver

    driver, beats = new_window(), list[float]()
    orthanc.load_many_studies(tiny_series(1, PatientID="many")[0], 2000)
    pacs, timer = PacsDriver(driver), QTimer(interval=1)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    for route in ("get", "web"):
        add_server(server := orthanc.servers[route])
        pacs.start("pacs_open")
        beats.clear()
        taken = seconds(partial(pacs.search, route, patient_id="many"))
        stall_ms = 1000 * max(later - earlier for earlier, later in pairwise(beats))
        print(f"  {pacs.dialog.task.text} {server.protocol:<14}{taken:6.2f} s, longest stall {stall_ms:.0f} ms")
        pacs.press("Close")
    driver.close()


def main(archive: str, only: str = "") -> None:
    with TemporaryDirectory() as name, Orthanc(Path(name, "orthanc")) as orthanc:
        scratch = Path(name)
        os.environ["BRATS_VIEWER_HOME"] = mkdtemp(dir=scratch)
        files = one_study(archive, scratch / "study")
        orthanc.load(files)
        print(f"{sum(path.stat().st_size for path in files) / 1e6:.0f} MB")
        if only in ("", "fetching"):
            fetching("Orthanc", orthanc.servers, len(files), scratch)
            with Dcmqrscp(scratch / "dcmqrscp") as dcmqrscp:
                dcmqrscp.load(files)
                fetching("dcmqrscp", dcmqrscp.servers, len(files), scratch)
        if only in ("", "opening"):
            opening(orthanc.servers, scratch / "study", scratch)
        if only in ("", "searching"):
            searching(orthanc)


if __name__ == "__main__":
    main(*sys.argv[1:])
