"""Give an opened study its entries and its mask. Every command that computes results without a window does it here."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from enum import Enum, auto

import numpy as np

from brats_viewer.case.snapshot import Corrections
from brats_viewer.case.state import Case
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.lesion_edits import NO_LESION_EDITS
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Study
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.store.database import StoreError
from brats_viewer.store.journal import stored_case
from brats_viewer.survival.choice import SurvivalChoice
from brats_viewer.text import sign_off as sign_off_text


class Stored(Enum):
    """What is taken from the stored case, which is never changed."""

    NOTHING = auto()
    """A note tells of a correction or sign-off that is passed over."""
    READERS_WORK = auto()
    """The entries and remarks; and the mask if a reader chose, changed, measured or approved it."""
    EVERYTHING = auto()
    NOT_HERE = auto()
    """The store is on another computer, and holds nothing of this patient."""


@dataclass(frozen=True)
class Entries:
    """What a command was told. Whatever is left out stays as the scans or the stored case have it."""

    clinical: Clinical = field(default_factory=Clinical)
    survival_model: str | None = None
    hide_survival: bool | None = None
    survival_in_dicom: bool = False


def prepared_case(
    study: Study,
    stored: Stored,
    outline: Callable[[], Segmentation],
    entries: Entries | None = None,
    stopwatch: Stopwatch | None = None,
) -> Case:
    """The case of `study`, ready for `compute_results`.

    `outline` runs a model or reads a label map. It is called unless `stored` gives a mask, and timed on `stopwatch`.
    """
    case = stored_case(study) if stored in (Stored.READERS_WORK, Stored.EVERYTHING) else Case(study)
    needs_outline = case.mask.is_blank or (stored is Stored.READERS_WORK and not _is_the_readers(case))
    _enter(case, entries or Entries())
    with (stopwatch or Stopwatch()).timing("segment"):
        if needs_outline:
            case.use(outline())
    if stored is Stored.NOTHING:
        case.notes += _passed_over(case)
    return case


def _is_the_readers(case: Case) -> bool:
    chosen = case.mask.segmentation.source is not Source.MODEL
    return bool(
        chosen or case.sign_off or case.lesion_edits != NO_LESION_EDITS or Corrections.of(case.snapshot()).total_ml
    )


def _enter(case: Case, entries: Entries) -> None:
    """A sign-off outlasts entries that only fill in blanks, but not one that contradicts what was signed."""
    choice = case.survival_choice
    hidden = choice.hidden if entries.hide_survival is None else entries.hide_survival
    in_dicom = entries.survival_in_dicom or choice.in_dicom
    case.survival_choice = SurvivalChoice(entries.survival_model or choice.model, hidden, in_dicom)

    sign_off, revision, before, blank = case.sign_off, case.mask.revision, asdict(case.clinical), asdict(Clinical())
    case.clinical = case.clinical.amended(entries.clinical)
    changed = [name for name, value in asdict(case.clinical).items() if value != before[name]]
    if sign_off is None or not changed:
        return
    contradicted = [name for name in changed if before[name] != blank[name]]
    if contradicted or case.mask.revision != revision:
        case.sign_off = None
        case.notes += (sign_off_text.entries_differ(contradicted or changed),)
    else:
        case.sign_off = sign_off
        case.notes += (sign_off_text.entries_added(changed),)


def _passed_over(case: Case) -> tuple[str, ...]:
    try:
        stored = stored_case(case.study)
    except StoreError:
        return ("This patient's stored case cannot be read. Any correction in it is not used here.",)
    corrected = stored.mask.revision and Corrections.of(stored.snapshot()).total_ml
    if corrected and not np.array_equal(stored.mask.labels, case.mask.labels):
        work = "correction and sign-off, which are" if stored.sign_off else "correction, which is"
    elif stored.sign_off:
        work = "sign-off, which is"
    else:
        return ()
    return (f"This patient has a stored {work} not used here. 'brats-viewer export' exports the stored case.",)
