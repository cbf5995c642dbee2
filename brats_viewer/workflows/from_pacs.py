"""Open a study from a server: which series it takes, the patient's priors, and what the cache has to keep."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Study
from brats_viewer.intake.identify import naming
from brats_viewer.pacs import cache
from brats_viewer.pacs.fetching import series_folder
from brats_viewer.pacs.search import RemoteSeries, RemoteStudy, find_series, find_study, other_mr_studies, study_of
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.server_list import find_server
from brats_viewer.runtime.paths import case_file
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.store import database
from brats_viewer.store.catalogue import StoredCase, stored_cases
from brats_viewer.store.patients import patient_of

_SEQUENCES = 4
_OWN_SERIES = "research"


@dataclass(frozen=True)
class RemoteExamination:
    """A study with its series; or several of one day, where the archive has split one examination among them."""

    server: Server
    studies: tuple[RemoteStudy, ...]
    series: tuple[RemoteSeries, ...]

    @property
    def uid(self) -> str:
        return min(study.uid for study in self.studies)

    @property
    def needed(self) -> list[RemoteSeries]:
        return _needed(self.series)

    def is_cached(self, series: RemoteSeries) -> bool:
        return series_folder(cache.study_folder(self.server, self.uid), series).is_dir()


def why_not_needed(series: RemoteSeries) -> str | None:
    """None for any that may be one of the four sequences. A server tells little, so intake has the last word."""
    # Some servers give no descriptions.
    if (series.number or 0) > 9000 and (_OWN_SERIES in series.description.casefold() or series.modality == "OT"):
        return "a result of this program"
    if series.modality not in ("MR", "OT", ""):
        return f"not MRI ({series.modality})"
    return naming.other_kind(series.description)


def examination_of(server: Server, study: RemoteStudy, progress: Progress = no_progress) -> RemoteExamination:
    """Lists the series; nothing is fetched."""
    parts = {study: find_series(server, study.uid, progress)}
    if _is_fragment(parts[study]):
        for other in other_mr_studies(server, study, progress):
            if other.date == study.date and _is_fragment(series := find_series(server, other.uid, progress)):
                parts[other] = series
    series = sorted((each for part in parts.values() for each in part), key=lambda each: each.number or 0)
    return RemoteExamination(server, tuple(parts), tuple(series))


def fetch_examination(
    examination: RemoteExamination, series: Sequence[RemoteSeries] | None = None, progress: Progress = no_progress
) -> Path:
    """A folder in the cache for `load_study`, with `series`: by default the needed ones. Raises `NotAllFetched`."""
    wanted = examination.needed if series is None else series
    if not wanted:
        raise InputError("No series of this study looks like a T1, T1c, T2 or FLAIR. Choose the series yourself.")
    return cache.fetch_to_cache(examination.server, examination.uid, wanted, progress)


def fetch_study(server: str, study_uid: str, progress: Progress = no_progress) -> Path:
    """A folder for `analyze` or `load_study`, with the needed series of a study on the server named `server`."""
    found = find_server(server)
    examination = examination_of(found, find_study(found, study_uid, progress), progress)
    folder = fetch_examination(examination, progress=progress)
    trim_cache()
    return folder


def as_remote(study: Study) -> RemoteStudy:
    """How a server would list `study`, which came as DICOM."""
    assert study.dicom
    return study_of(study.dicom.attributes)


def priors_on_server(server: Server, study: RemoteStudy, progress: Progress = no_progress) -> list[RemoteStudy]:
    """The patient's MR studies of earlier days, the latest first. Of the parts of one examination, only one."""
    others = other_mr_studies(server, study, progress)
    earlier = [other for other in others if study.date and other.date and other.date < study.date]
    return [next(alike) for _, alike in groupby(earlier, lambda each: (each.date, each.accession, each.description))]


def unlinked_priors(server: Server, study: RemoteStudy, case_key: str, progress: Progress) -> list[RemoteStudy]:
    """The priors of `study`, whose case is stored under `case_key`, but for days that its patient has a visit on."""
    patient = patient_of(case_key)
    linked = {visit.date for visit in patient.visits} if patient else set()
    return [prior for prior in priors_on_server(server, study, progress) if prior.date not in linked]


def trim_cache(everything: bool = False) -> float:
    """Down to its limit, or with `everything` as far as may be. Returns the gigabytes left over the limit."""
    return cache.evict(_folders_in_need, everything)


def _needed(series: Iterable[RemoteSeries]) -> list[RemoteSeries]:
    return [each for each in series if why_not_needed(each) is None]


def _is_fragment(series: Sequence[RemoteSeries]) -> bool:
    return 0 < len(_needed(series)) < _SEQUENCES


def _folders_in_need() -> set[Path] | None:
    """Those of unsigned and of open cases, and of the visits that they are compared with."""
    cases = stored_cases()
    if any(case.folder is None for case in cases):
        return None  # an unreadable case may be an unsigned one of a newer release
    keys = {case.key for case in cases if not case.signed_off or _is_open(case)}
    keys |= {linked for key in keys if (patient := patient_of(key)) for linked in patient.keys}
    return {case.folder for case in cases if case.folder and case.key in keys}


def _is_open(case: StoredCase) -> bool:
    try:
        database.lock(case_file(case.key)).release()
    except database.InUse:
        return True
    return False
