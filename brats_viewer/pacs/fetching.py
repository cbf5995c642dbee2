"""Fetch series into a folder. A series is there whole, or not at all."""

import queue
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from brats_viewer.core.errors import InputError
from brats_viewer.pacs.connection import Connection, Instance
from brats_viewer.pacs.errors import Busy, PacsError, Refused
from brats_viewer.pacs.protocols import connect
from brats_viewer.pacs.search import RemoteSeries, instances_in
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.stored import pacs_folder, safe_name
from brats_viewer.pacs.waiting import in_background, watch
from brats_viewer.runtime.progress import Progress, no_progress

MOST_SERIES_GB = 20
_INCOMING = ".incoming"  # intake passes over hidden folders


class NotAllFetched(PacsError):
    """`failures` has the cause for each series that is not there."""

    def __init__(self, failures: dict[RemoteSeries, str], asked: int) -> None:
        self.failures = failures
        titles: dict[str, list[str]] = {}
        for series, cause in failures.items():
            titles.setdefault(cause, []).append(series.title)
        lines = [f"Series {', '.join(names)}: {cause}" for cause, names in titles.items()]
        start = f"{len(failures)} of {asked} series did not arrive whole. Trying again fetches only those."
        super().__init__("\n".join([start, *lines]))


def series_folder(folder: Path, series: RemoteSeries) -> Path:
    return folder / f"series-{safe_name(series.study_uid, series.uid)}"


def fetch_series(
    server: Server, series: Sequence[RemoteSeries], folder: Path, progress: Progress = no_progress
) -> None:
    """Put each of `series` into its own folder within `folder`, unless all of it is there already.

    Raises `NotAllFetched`, after keeping those that did arrive.
    """
    incoming = folder / _INCOMING
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _only_fetcher(folder, progress):
            shutil.rmtree(incoming, ignore_errors=True)  # what a killed fetch has left
            downloads = [_Download(server, each, folder) for each in series]
            try:
                with connect(server) as connection:
                    _run(connection, downloads, progress)
            finally:
                for download in downloads:
                    download.stop()
                shutil.rmtree(incoming, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    if failures := {each.series: str(each.failure) for each in downloads if each.failure}:
        raise NotAllFetched(failures, len(series))


def _only_fetcher(folder: Path, progress: Progress) -> AcquireReturnProxy:
    locks = pacs_folder() / "locks"  # not in `folder`, which is to hold DICOM files alone
    for each in (pacs_folder(), locks):
        each.mkdir(parents=True, exist_ok=True, mode=0o700)
    lock = FileLock(locks / safe_name(str(folder.resolve())))
    while True:
        with suppress(Timeout):
            return lock.acquire(timeout=0.1)
        progress("Waiting for another fetch of this study", 0.0)


class _Download:
    """One series on its way. It gets its folder's name only once every object is there."""

    def __init__(self, server: Server, series: RemoteSeries, folder: Path) -> None:
        self.series, self.is_done = series, False
        self.failure: InputError | None = None
        self.arrived: set[str] = set()
        self._server = server
        self._place = series_folder(folder, series)
        self._incoming = folder / _INCOMING / self._place.name
        self._bytes, self._is_stopped, self._lock = 0, False, threading.Lock()
        self._write_error: InputError | None = None

    @property
    def fraction(self) -> float:
        return 1.0 if self.is_done else min(len(self.arrived) / (self.series.instances or len(self.arrived) + 50), 1)

    def run(self, connection: Connection) -> None:
        try:
            self._fetch(connection)
            self.failure, self.is_done = None, True
        except InputError as error:
            self.failure = self._write_error or error

    def stop(self) -> None:
        """Nothing is written after this, though the network's thread may still be waiting."""
        with self._lock:
            self._is_stopped = True

    def _fetch(self, connection: Connection) -> None:
        expected, held = self.series.instances, len(list(self._place.glob("*.dcm")))
        # DIMSE tells the number as it sends.
        if expected is None and (held or self._server.url):
            with suppress(Refused):
                expected = len(instances_in(connection, self.series.study_uid, self.series.uid)) or None
        if held and held == expected:
            return
        try:
            announced = connection.retrieve(self.series.study_uid, self.series.uid, self.series.modality, self._keep)
        except Refused as error:
            if self._server.move_port and not self.arrived:  # Orthanc answers so when it cannot reach this computer
                raise Refused(f"{error} {self._advice_on_moving()}") from error
            raise
        whole = max(expected or 0, announced or 0)
        if not self.arrived or len(self.arrived) < whole:
            raise Refused(self._shortfall(whole))
        if not whole:
            raise Refused(f"{self._server} does not tell how many images there are, so some may be missing.")
        with self._lock:
            if not self._is_stopped:
                if self._place.exists():
                    self._place.rename(self._incoming.with_suffix(".outdated"))
                self._incoming.rename(self._place)

    def _shortfall(self, whole: int) -> str:
        server = self._server
        if self.arrived:
            return f"{server} sent only {len(self.arrived)} of its {whole} images."
        if server.move_port:
            return f"Nothing arrived from {server}. {self._advice_on_moving()}"
        return f"{server} sent none of its images."

    def _advice_on_moving(self) -> str:
        return (
            f"Check that it moves to {self._server.own_ae_title} at this computer's port {self._server.move_port}, "
            "from its own address and AE title, and that no firewall is in the way."
        )

    def _keep(self, instance: Instance) -> bool:
        if (instance.study_uid, instance.series_uid) != (self.series.study_uid, self.series.uid) or not instance.uid:
            return False
        with self._lock:
            self._bytes += len(instance.content)
            if self._bytes > MOST_SERIES_GB * 1e9:
                self._write_error = InputError(f"It is larger than {MOST_SERIES_GB} GB.")
            if self._is_stopped or self._write_error:
                return False
            try:
                if not self.arrived:
                    self._incoming.mkdir(parents=True, exist_ok=True)
                (self._incoming / f"{safe_name(instance.uid)}.dcm").write_bytes(instance.content)
            except OSError as error:
                self._write_error = InputError(f"Cannot write to {self._place.parent}: {error.strerror}.")
                return False
            self.arrived.add(instance.uid)
        return True


def _run(connection: Connection, downloads: list[_Download], progress: Progress) -> None:
    def tick() -> None:
        weights = [each.series.instances or 100 for each in downloads]
        done = sum(weight * each.fraction for weight, each in zip(weights, downloads, strict=True))
        progress(f"Fetching: {sum(len(each.arrived) for each in downloads):,} images", done / (sum(weights) or 1))

    def work(waiting: queue.SimpleQueue[_Download], fatal: list[InputError]) -> None:
        with suppress(queue.Empty):
            while download := waiting.get_nowait():
                if fatal:  # every further series would wait for the same time-out
                    download.failure = fatal[0]
                    continue
                download.run(connection)
                if download.failure and not isinstance(download.failure, Refused | Busy):
                    fatal.append(download.failure)

    def run_all(some: list[_Download], at_once: int) -> None:
        waiting: queue.SimpleQueue[_Download] = queue.SimpleQueue()
        fatal: list[InputError] = []
        for download in sorted(some, key=lambda each: -(each.series.instances or 0)):
            waiting.put(download)
        threads = [in_background(lambda: work(waiting, fatal)) for _ in range(min(at_once, len(some)))]
        watch(threads, tick)
        for thread in threads:
            thread.result()

    tick()
    run_all(downloads, connection.parallel)
    run_all([each for each in downloads if isinstance(each.failure, Busy)], 1)
