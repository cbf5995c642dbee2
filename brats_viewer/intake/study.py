"""From the series that were chosen to a Study."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.core.geometry.volume import spacing_along
from brats_viewer.core.study import SYNTHETIC_TAG, Alignment, Scan, Sequence, Study, any_shows_oedema, reference_of
from brats_viewer.intake.cohort import place_name
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.first_look import FirstLook
from brats_viewer.intake.formats.qform import qform_warning
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.assign import Assignment, UnsureOfSequences, look_up, titles
from brats_viewer.intake.identify.confirm import Identification
from brats_viewer.intake.identify.examinations import joining_warning
from brats_viewer.intake.identify.series import Series, VisitIdentity, list_series
from brats_viewer.intake.identify.survey import Survey
from brats_viewer.intake.image import Image
from brats_viewer.intake.prepare.grid import working_grid
from brats_viewer.intake.prepare.pipeline import NotAligned, prepare
from brats_viewer.runtime.progress import Progress
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.runtime.worker import Caller

NO_T1C = "There is no T1c (T1 after contrast)"
_SAY_WHICH = "If one of the series is the T1c, say so with --t1c."


class FailedAlignment(UnsureOfSequences):
    """The reader can look at `overlay` and adjust it, or choose another series."""

    def __init__(self, error: NotAligned, series: list[Series], assignment: Assignment) -> None:
        self.problem, self.overlay, failed = str(error), error.overlay, error.overlay.sequence
        others = {sequence: each for sequence, each in assignment.items() if sequence is not failed}
        pair = titles([assignment[failed], assignment[reference_of(assignment)]])
        super().__init__(f"{error} The two series are {pair}. Choose another series, or none.", series, others)
        remedy = f"To use it all the same, align it in the window, or give --align {failed.value}=accept."
        self.args = (f"{self}\n{remedy}",)


@dataclass(frozen=True)
class StudyBuilder:
    """`series` are those of `visit` in `found`. `recall` gives what is known of the scans with a fingerprint.

    `adjustments` are the reader's changes to the alignment. The skull is stripped on `device`.
    `show` is given the scans before they are prepared, if that will take long.
    """

    found: Survey
    visit: VisitIdentity
    series: list[Series]
    needs_t1c: bool
    progress: Progress
    stopwatch: Stopwatch
    call: Caller
    recall: Callable[[str], Alignment | None]
    adjustments: Mapping[Sequence, Adjustment] = field(default_factory=dict)
    device: str = "cpu"
    show: Callable[[FirstLook], None] | None = None

    def build(self, wanted: Mapping[Sequence, str]) -> Study:
        """`wanted` is the user's choice, which stands against the images, except that it cannot create contrast."""
        chosen = look_up(wanted, self.series, self.visit, self.found.place)
        study = Identification(self.series, chosen, set(wanted), partial(self._prepared, {})).study()
        if self.needs_t1c and Sequence.T1C not in study.scans:
            raise InputError(f"{NO_T1C}, and this needs one. {_SAY_WHICH} There are:{list_series(self.series)}")
        warnings = tuple(filter(None, [*study.warnings, _missing_sequences(study.scans)]))
        return replace(study, warnings=warnings, obstacle=study.obstacle or _too_few_sequences(study.scans))

    def _prepared(self, read: dict[Series, Image], assignment: Assignment) -> Study:
        """`read` keeps the images, in case another assignment is tried."""
        self.progress("Reading the scans", 0.2)
        with self.stopwatch.timing("read"), ThreadPoolExecutor() as pool:
            unread = [series for series in assignment.values() if series not in read]
            read.update(zip(unread, pool.map(_read, unread), strict=True))
        images = {sequence: read[series] for sequence, series in assignment.items()}
        with self.stopwatch.timing("preprocess"):
            try:
                return self._assemble(assignment, images)
            except NotAligned as error:
                raise FailedAlignment(error, self.series, assignment) from error

    def _assemble(self, assignment: Assignment, images: dict[Sequence, Image]) -> Study:
        reference, place = reference_of(images), self.found.place
        headers, patient_id = assignment[reference], self.visit.patient_id or place_name(place)
        if self.show and _seem_raw(assignment.values()):
            whose = VisitIdentity(patient_id, headers.clinical.name, headers.visit.date or self.visit.date)
            as_read = {assignment[sequence].title: image.volume for sequence, image in images.items()}
            self.show(FirstLook(str(whose), as_read, working_grid(images[reference].volume.grid)))
        cautions = [joining_warning(assignment, self.found), qform_warning(images)]
        with ThreadPoolExecutor() as pool:
            digests = zip(images, pool.map(Image.digest, images.values()), strict=True)
            fingerprint = hashlib.sha256(b"".join(s.value.encode() + digest for s, digest in digests)).hexdigest()
            volumes = {sequence: image.volume for sequence, image in images.items()}
            prepared = prepare(
                volumes, self.progress, self.call, self.recall(fingerprint), self.adjustments, self.device
            )
            scans = dict(
                zip(images, pool.map(lambda a: Scan.of(a, prepared.brain), prepared.arrays.values()), strict=True)
            )

        clinical = replace(
            naming.clinical_from_id(patient_id), name=headers.clinical.name, age_years=headers.clinical.age_years
        )
        outside = [Path(series.key) for series in assignment.values() if Path(series.key).is_absolute()]
        return Study(
            patient_id=patient_id,
            folder=place,
            fingerprint=fingerprint,
            scans=scans,
            grid=prepared.grid,
            t1c_grid=images[reference].stored_grid,
            t1c_qform=images[reference].qform,
            brain=prepared.brain,
            brain_box=bounding_box(prepared.brain) or (),
            clinical=clinical,
            sex=headers.tags.sex,
            date=headers.visit.date or self.visit.date,
            birth_date=str(headers.tags.birth_date or ""),
            accession=headers.tags.accession,
            series={sequence: series.title for sequence, series in assignment.items()},
            spacing_mm={
                s: tuple(spacing_along(image.stored_grid, prepared.grid).tolist()) for s, image in images.items()
            },
            preparation=tuple(prepared.steps),
            alignment=prepared.alignment,
            has_skull=prepared.has_skull,
            brain_found=not prepared.failure,
            coverage=prepared.coverage,
            obstacle=prepared.failure,
            input_files=(*self.found.files, *outside),
            label_maps=tuple(self._own_label_maps(headers)),
            warnings=(*filter(None, [prepared.failure, *cautions]), *prepared.warnings),
            synthetic=any(SYNTHETIC_TAG in image.description for image in images.values()),
            dicom=headers.dicom,
        )

    def _own_label_maps(self, reference: Series) -> list[Entry]:
        """Not those that are named as another patient's, or that lie with another study's scans."""
        others = {Path(series.location).parent for series in self.found.series if series not in self.series}
        others.discard(Path(reference.location).parent)
        return [
            entry
            for name, entry in self.found.label_maps.items()
            if not naming.visit_in_name(entry.name).conflicts_with(self.visit) and Path(name).parent not in others
        ]


def _seem_raw(series: Iterable[Series]) -> bool:
    """Whether their headers suggest that they are still to be aligned and stripped."""
    grids = [each.grid for each in series if each.grid and each.guess]
    return not all(grid.coincides(grids[0]) for grid in grids)


def _read(series: Series) -> Image:
    image = series.read()
    if image.volume.array.min() == image.volume.array.max():
        raise InputError(f"{image.name} is blank: every voxel has the same value. Export it again.")
    return image


def _missing_sequences(present: Collection[Sequence]) -> str | None:
    missing = [sequence.title for sequence in Sequence if sequence not in present]
    if not missing:
        return None
    if Sequence.T1C not in present:
        others = "".join(f" There is no {title} either." for title in missing if title != Sequence.T1C.title)
        return (
            f"{NO_T1C}. With no contrast, only what T2 and FLAIR show can be measured: enhancing tumour, its "
            f"diameters and features, the other compartments and survival are withheld.{others}"
        )
    withheld = "" if any_shows_oedema(present) else " Oedema, the whole tumour's volume and survival are withheld."
    return f"There is no {' and no '.join(missing)}; an automatic outline is less reliable.{withheld}"


def _too_few_sequences(present: Collection[Sequence]) -> str | None:
    if Sequence.T1C in present or (Sequence.T1 in present and any_shows_oedema(present)):
        return None
    return f"{NO_T1C}, and without one the model needs a T1 and a T2 or FLAIR. {_SAY_WHICH}"
