"""Compare a patient's visits without a window."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from brats_viewer.case.patient import MOST_VISITS, Patient, Visit, as_matrix
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.case.summary import VisitSummary, measure_visit
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError, explaining_no_memory
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.study import Sequence as MriSequence
from brats_viewer.core.study import Study
from brats_viewer.export.comparison import COMPARISON_NAMES, comparison_files
from brats_viewer.export.report.style import PLAIN_STYLE, ReportStyle, chosen_style
from brats_viewer.intake.identify.assign import Choice
from brats_viewer.intake.identify.naming import person_in_id
from brats_viewer.intake.label_maps.loading import load_label_map
from brats_viewer.intake.visits import FoundVisit, order_is_known, visits_in
from brats_viewer.response.alignment import HeadsDiffer, align_visits
from brats_viewer.response.comparison import Comparison, compare_visits
from brats_viewer.runtime.files import check_destinations, write_files
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.segmentation.options import DEFAULT_OPTIONS, SegmentationOptions
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.store.catalogue import find_case
from brats_viewer.store.patients import patient_of
from brats_viewer.store.summaries import case_stamp, stored_summary
from brats_viewer.text.results import outline_notes
from brats_viewer.text.words import listed
from brats_viewer.workflows import follow_up_entries as entries
from brats_viewer.workflows.follow_up_entries import Day
from brats_viewer.workflows.opening import load_study
from brats_viewer.workflows.preparing import Entries, Stored, prepared_case
from brats_viewer.workflows.visits import open_visit, refresh_summary, stored_comparison

Place = Path | str


class VisitSeries:
    """Visits that are aligned as they are added, oldest first. Nothing is stored, and little of each is kept."""

    def __init__(self) -> None:
        self.visits: list[Visit] = []
        self.summaries: dict[str, VisitSummary] = {}
        self._warned: dict[str, list[str]] = {}
        self.input_files: list[Path] = []
        self._kept: dict[str, tuple[Snapshot, Packed]] = {}
        self._first: Study | None = None
        self._last: Study | None = None

    @property
    def warnings(self) -> list[str]:
        """Each is told once, with the dates that it holds for."""
        return [f"{listed(dates)}: {warning}" for warning, dates in self._warned.items()]

    def align(self, study: Study, date: datetime.date, progress: Progress = no_progress) -> Visit:
        """With the first visit or, if too much has changed since, the last. Raises `HeadsDiffer`."""
        key = f"visit {len(self.visits) + 1}"
        if self._first is None or self._last is None:
            return Visit(key, date)
        partners = {self.visits[0]: self._first, self.visits[-1]: self._last}
        for partner, fixed in partners.items():
            try:
                fit = align_visits(fixed, study, progress)
            except HeadsDiffer as error:
                cause = error
            else:
                return Visit(key, date, as_matrix(partner.to_patient @ fit.transform), fit.likeness)
        raise HeadsDiffer(f"The visit of {date} cannot be compared with that of {self.visits[0].date}. {cause}")

    def add(self, visit: Visit, snapshot: Snapshot, summary: VisitSummary) -> None:
        """`visit` is what `align` gave for the study of `snapshot`."""
        study = snapshot.study
        told = [*study.warnings, *outline_notes(snapshot.segmentation, snapshot.clinical), *snapshot.notes]
        if self._last and self._last.fingerprint == study.fingerprint:
            told.append("These are the very scans of the visit before.")
        if self._first and _are_named_differently(self._first, study):
            told.append("Its patient id or name is not the first visit's, though the heads match. Check both.")
        for each in told:
            self._warned.setdefault(each, []).append(str(visit.date))
        self.input_files += snapshot.input_files
        self._first, self._last = self._first or study, study
        self.visits.append(visit)
        self.summaries[visit.key] = summary
        unpictured = (MriSequence.T1, MriSequence.T2 if MriSequence.FLAIR in study.scans else None)
        pictured = replace(study, scans={each: scan for each, scan in study.scans.items() if each not in unpictured})
        self._kept[visit.key] = (
            replace(snapshot, study=pictured, labels=snapshot.labels[:0].copy()),
            Packed.of(snapshot.labels),
        )

    def snapshot_of(self, key: str) -> Snapshot:
        """With only the sequences that a report pictures."""
        snapshot, labels = self._kept[key]
        return replace(snapshot, labels=labels.full(snapshot.study.grid.shape))


@explaining_no_memory()
def compare(
    visits: Place | Sequence[Place],
    out: Place | None = None,
    *,
    dates: Sequence[Day] | str | None = None,
    masks: Sequence[Place] | str | None = None,
    labels: str | None = None,
    radiotherapy_end: Day | None = None,
    surgery: Iterable[Day] | Day = (),
    biopsy: Iterable[Day] | Day = (),
    drug: Iterable[str] | str = (),
    postoperative: bool = False,
    steroids: Sequence[float | str | None] | str | None = None,
    status: Sequence[str | None] | str | None = None,
    leptomeningeal: Day | None = None,
    progression_proved: Day | None = None,
    criteria: str = "2d",
    mode: str | None = None,
    baseline: Day | None = None,
    always_confirm: bool = False,
    name: str = "",
    reader: str | None = None,
    response: str | None = None,
    comment: str = "",
    model: str = DEFAULT_OPTIONS.model,
    device: str = DEFAULT_OPTIONS.device,
    paper: str | None = None,
    institution: str | None = None,
    logo: Place | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Comparison:
    """Align, outline and compare `visits`, and write `comparison.pdf` and `comparison.json` into `out` if it is given.

    `visits` are two or more folders, oldest first, or one that holds them. The other arguments are the options of
    `brats-viewer compare`. No stored case is used or changed. Raises `InputError`, having written nothing, when the
    input cannot be used.
    """
    options, style = SegmentationOptions(model, device), chosen_style(paper, institution, logo)
    clinical, treatments = Clinical(name), entries.treatments_of(surgery, biopsy, radiotherapy_end, drug)
    entries.check_signing(reader, response, comment)
    if labels is not None and masks is None:
        raise InputError("--labels names the scheme of label maps, so it needs --masks.")
    found = _found_visits([visits] if isinstance(visits, str | Path) else list(visits), progress)
    days, warnings = _dates_of(found, dates)
    files = [Path(each).expanduser() for each in entries.one_each(masks, "--masks", len(found)) if masks is not None]
    if missing := [each for each in files if not each.exists()]:
        raise InputError(f"The label map {missing[0]} does not exist.")
    conditions = entries.conditions_of(days, steroids, status, leptomeningeal, progression_proved)
    chosen, baseline_day = entries.criteria_of(criteria, mode, always_confirm), entries.visit_day(baseline, days)
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_destinations((folder / each for each in COMPARISON_NAMES), files, overwrite)

    series = VisitSeries()
    for index in sorted(range(len(found)), key=days.__getitem__):
        try:
            study = load_study(found[index].place, Choice(found[index].number), progress, device=device)
            visit = replace(series.align(study, days[index], progress), condition=conditions[index])
            if files:
                outline = partial(load_label_map, files[index], study, labels)
            else:
                outline = partial(segment, study, options, progress)
            operated = True if postoperative or entries.is_after_surgery(days[index], treatments) else None
            told = Entries(replace(clinical, postoperative=operated))
            snapshot = prepared_case(study, Stored.NOTHING, outline, told).snapshot()
        except HeadsDiffer:
            raise
        except InputError as error:
            raise InputError(f"The visit of {days[index]} ({found[index].title}): {error}") from error
        series.add(visit, snapshot, measure_visit(snapshot, progress))
    keys = {visit.date: visit.key for visit in series.visits}
    patient = Patient(
        tuple(series.visits), treatments, replace(chosen, baseline=keys[baseline_day] if baseline_day else None)
    )
    comparison = compare_visits(patient, series.summaries)
    if reader is not None:
        comparison = compare_visits(entries.signed_by(comparison, reader, response, comment), series.summaries)
    comparison = replace(comparison, warnings=(*warnings, *series.warnings))
    if folder:
        progress("Writing the report", 0.0)
        write_files(folder, comparison_files(comparison, series.snapshot_of, style), series.input_files, overwrite)
    return comparison


def write_stored_comparison(
    patient: Patient,
    out: Path,
    style: ReportStyle = PLAIN_STYLE,
    overwrite: bool = False,
    progress: Progress = no_progress,
    call: Caller = call_here,
) -> Comparison:
    """Write `comparison.pdf` and `comparison.json` of `patient` into `out`, from the cases as they are stored."""
    check_destinations((out / each for each in COMPARISON_NAMES), (), overwrite)
    comparison, files = stored_comparison_files(patient, style, progress, call)
    write_files(out, files, (), overwrite)
    return comparison


def stored_comparison_files(
    patient: Patient, style: ReportStyle = PLAIN_STYLE, progress: Progress = no_progress, call: Caller = call_here
) -> tuple[Comparison, dict[str, bytes]]:
    """The comparison of the stored cases of `patient`, and its files by name. Stale visits are measured again."""
    if len(patient.visits) < 2:
        raise InputError("A comparison needs two visits or more, and this patient has one.")
    stamps = {key: case_stamp(key) for key in patient.keys}
    summaries = {
        key: stored_summary(key) or refresh_summary(open_visit(key, progress, call).study, None, progress, call)
        for key in patient.keys
    }
    comparison = stored_comparison(patient, summaries)
    snapshot_of: Callable[[str], Snapshot] = cache(lambda key: open_visit(key, progress, call).snapshot())
    files = comparison_files(comparison, snapshot_of, style)
    if any(case_stamp(key) != stamp for key, stamp in stamps.items()):
        raise InputError("A visit was changed while the comparison was being written. Try again.")
    return comparison, files


def stored_patient(visit: Place, progress: Progress = no_progress) -> Patient:
    """The patient that the window has linked the scans at `visit` to, or the first of those there."""
    first = visits_in(visit, progress)[0]
    patient = patient_of(find_case(load_study(first.place, Choice(first.number), progress)).key)
    if patient is None:
        raise InputError(
            f"{first.place} is not linked to other visits. Link them in the window, or leave out --stored."
        )
    return patient


def _found_visits(places: Sequence[Place], progress: Progress) -> list[FoundVisit]:
    if len(places) > MOST_VISITS:
        raise InputError(f"At most {MOST_VISITS} visits can be compared.")
    found: list[FoundVisit] = []
    for place in places:
        found += (inside := visits_in(place, progress))
        if not order_is_known(inside):
            raise InputError(
                f"Nothing says in which order {listed([visit.title for visit in inside])} were scanned. "
                f"Give each one's folder, oldest first, instead of {place}."
            )
    if len(found) < 2:
        raise InputError("A comparison needs two visits or more: give each one's folder, or one that holds them all.")
    return found


def _dates_of(found: list[FoundVisit], given: Sequence[Day] | str | None) -> tuple[list[datetime.date], list[str]]:
    """Each visit's date, and warnings where the user's differ from the scans' own."""
    if given is None:
        if undated := [visit.title for visit in found if visit.date is None]:
            raise InputError(f"The scans of {undated[0]} give no date. Give every visit's, oldest first, with --dates.")
        days = [visit.date for visit in found if visit.date]
        if twice := [day for day in days if days.count(day) > 1]:
            raise InputError(f"Two visits are dated {twice[0]}. Give every visit's date, oldest first, with --dates.")
        return days, []
    days = [entries.parse_day(each, "--dates") for each in entries.one_each(given, "--dates", len(found))]
    for earlier, later in pairwise(days):
        if later <= earlier:
            raise InputError(f"Visits go oldest first, but in --dates {later} is not after {earlier}.")
    differing = [(day, visit.date) for day, visit in zip(days, found, strict=True) if visit.date not in (None, day)]
    if swapped := [(day, own) for day, own in differing if own in days and own != found[days.index(own)].date]:
        day, own = swapped[0]
        raise InputError(f"The scans that --dates puts on {day} are dated {own}. Give the visits oldest first too.")
    return days, [f"{day}: This date is as it was given; the scans say {own}." for day, own in differing]


def _are_named_differently(first: Study, second: Study) -> bool:
    if not (first.dicom and second.dicom):
        return False
    return (person_in_id(first.patient_id), first.clinical.name) != (
        person_in_id(second.patient_id),
        second.clinical.name,
    )
