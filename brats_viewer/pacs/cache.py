"""Fetched studies, in a private folder with a size limit."""

import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brats_viewer.core.errors import InputError
from brats_viewer.pacs.fetching import fetch_series
from brats_viewer.pacs.search import RemoteSeries, find_series
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.server_list import find_server
from brats_viewer.pacs.stored import changing, pacs_folder, read_stored, safe_name, write_stored
from brats_viewer.runtime.progress import Progress, no_progress

FORMAT_VERSION = 1
DEFAULT_LIMIT_GB = 10.0
WHAT_STAYS = "Studies stay while an unsigned or open case needs them, and for an hour after their last use."
FRESH_S = 3600
"""For so long a study is spared: it may be on its way, or wait for the reader's answer, and have no case yet."""


@dataclass
class CachedStudy:
    """Outlives the study's files, so that a signed case can fetch them again.

    `series` has each one's study UID by its own UID. `used` is in seconds since 1970.
    """

    server: str
    series: dict[str, str]
    used: float


@dataclass
class CacheIndex:
    limit_gb: float = DEFAULT_LIMIT_GB
    studies: dict[str, CachedStudy] = field(default_factory=dict)


def study_folder(server: Server, study_uid: str) -> Path:
    return _folder(safe_name(server.address, study_uid))


def fetch_to_cache(
    server: Server, study_uid: str, series: Sequence[RemoteSeries], progress: Progress = no_progress
) -> Path:
    """The folder of the study `study_uid`, with `series` in it. Raises `NotAllFetched`."""
    folder = study_folder(server, study_uid)
    with _changing_index() as index:
        earlier = index.studies[folder.name].series if folder.name in index.studies else {}
        asked = {each.uid: each.study_uid for each in series}
        index.studies[folder.name] = CachedStudy(server.name, earlier | asked, time.time())
    fetch_series(server, series, folder, progress)
    return folder


def source_of(folder: Path) -> CachedStudy | None:
    """Where the study in `folder` came from, if that is one of the cache's."""
    return read_index().studies.get(folder.name) if folder.resolve() == _folder(folder.name) else None


def restore(folder: Path, progress: Progress = no_progress) -> None:
    """If `folder` is one of the cache's, fetch again whatever was evicted from it."""
    if (entry := source_of(folder)) is None:
        return
    with _changing_index() as index:
        index.studies[folder.name].used = time.time()
    if folder.exists():
        return
    arriving = folder.with_name(f".{folder.name}")  # or the next try would take some series for the whole study
    try:
        server = find_server(entry.server)
        listed = [each for uid in set(entry.series.values()) for each in find_series(server, uid, progress)]
        fetch_series(server, [each for each in listed if each.uid in entry.series], arriving, progress)
        with suppress(OSError):  # another window has restored it meanwhile
            arriving.rename(folder)
    except InputError as error:
        raise InputError(f"The scans have left the cache, and cannot be fetched again. {error}") from error
    finally:
        shutil.rmtree(arriving, ignore_errors=True)


def used_gb() -> float:
    return sum(_size_gb(_folder(name)) for name in read_index().studies)


def set_limit(limit_gb: float) -> None:
    if not 0 <= limit_gb <= 100_000:
        raise InputError("The cache's limit is a number of gigabytes, from 0 to 100,000.")
    with _changing_index() as index:
        index.limit_gb = limit_gb


def evict(needed: Callable[[], Collection[Path] | None], everything: bool = False) -> float:
    """Remove the studies that were used longest ago, down to the limit or, with `everything`, all that may go.

    `needed` gives the folders that have to stay, or None if any might. Returns the gigabytes left over the limit.
    """
    with _changing_index() as index:
        sizes = {name: _size_gb(_folder(name)) for name in index.studies}
        target_gb = 0 if everything else index.limit_gb
        if sum(sizes.values()) > target_gb and (kept := needed()) is not None:
            for name, entry in sorted(index.studies.items(), key=lambda pair: pair[1].used):
                is_free = _folder(name) not in kept and time.time() - entry.used >= FRESH_S
                if is_free and sizes[name] and sum(sizes.values()) > target_gb:
                    _remove(_folder(name))
                    sizes[name] = _size_gb(_folder(name))
        return max(sum(sizes.values()) - index.limit_gb, 0)


def read_index() -> CacheIndex:
    return read_stored(_index_path(), FORMAT_VERSION, _decoded, CacheIndex())


def _remove(folder: Path) -> None:
    """It loses its name first, so that no kill leaves half a series to be opened."""
    bin_folder = folder.with_name(".evicted")
    with suppress(OSError):
        shutil.rmtree(bin_folder, ignore_errors=True)
        folder.rename(bin_folder)
        shutil.rmtree(bin_folder)


def _size_gb(folder: Path) -> float:
    size = 0
    with suppress(OSError):  # a fetch may be renaming its series
        for path in folder.glob("**/*.dcm"):
            size += path.stat().st_size
    return size / 1e9


def _folder(name: str) -> Path:
    return (pacs_folder() / "cache").resolve() / name


def _index_path() -> Path:
    return pacs_folder() / "cache" / "index.json"


def _decoded(stored: dict[str, Any]) -> CacheIndex:
    studies = {
        name: CachedStudy(each["server"], dict(each["series"]), float(each["used"]))
        for name, each in stored["studies"].items()
        if name.isdigit()
    }
    return CacheIndex(float(stored["limit_gb"]), studies)


@contextmanager
def _changing_index() -> Iterator[CacheIndex]:
    with changing(_index_path()):
        index = read_index()
        yield index
        studies = {
            name: {"server": each.server, "series": each.series, "used": each.used}
            for name, each in index.studies.items()
        }
        write_stored(_index_path(), FORMAT_VERSION, {"limit_gb": index.limit_gb, "studies": studies})
