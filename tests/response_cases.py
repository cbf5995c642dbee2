"""Made-up measurements and summaries of visits, so that rules and tracking are tested without scans."""

import datetime

import numpy as np

from brats_viewer.case.patient import Condition, Criteria, Mode, Patient, Treatment, TreatmentKind, Visit, as_matrix
from brats_viewer.case.summary import ABSENT, CELL_MM, LesionSummary, Measure, VisitSummary
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.segmentation import Source
from brats_viewer.response.burden import Course
from brats_viewer.response.comparison import compare_visits
from brats_viewer.response.rules import History, TimePoint, assess


def day(number):
    return datetime.date(2025, 1, 1) + datetime.timedelta(number)


def treatment(kind, number):
    return Treatment(TreatmentKind(kind), day(number))


def measure(size):
    """From a pair of diameters, or a number that serves as both the product and the volume."""
    if isinstance(size, Measure):
        return size
    if not size:
        return ABSENT
    long_mm, across_mm = size if isinstance(size, tuple) else (size**0.5,) * 2
    product = long_mm * across_mm if isinstance(size, tuple) else size
    return Measure((long_mm, across_mm), product, product, across_mm >= 10)


def judged(*targets, others=(), flair=(), days=None, conditions=None, radiotherapy_end=None, mode=None, **criteria):
    """The responses after the baseline. Each of `targets`, `others` and `flair` is a lesion's sizes by visit."""
    count = len((*targets, *others, *flair)[0])
    days, conditions = days or range(0, 100 * count, 100), conditions or [Condition()] * count
    courses = {
        extent: [Course(number, list(map(measure, sizes))) for number, sizes in enumerate(lesions, 1)]
        for extent, lesions in ((Extent.ENHANCING, (*targets, *others)), (Extent.FLAIR, flair))
    }
    chosen = {Extent.ENHANCING: frozenset(range(1, len(targets) + 1)), Extent.FLAIR: frozenset([1] if flair else [])}
    treatments = [] if radiotherapy_end is None else [treatment("radiotherapy", radiotherapy_end)]
    points = [TimePoint(day(number), condition) for number, condition in zip(days, conditions, strict=True)]
    mode = mode or (Mode.ENHANCING if not flair else Mode.MIXED if targets else Mode.NON_ENHANCING)
    return list(assess(History(points, courses, treatments, Criteria(**criteria)), 0, count - 1, mode, chosen).values())


def classes(responses):
    """Such as 'PR? PD', where ? is preliminary and - cannot be judged."""
    return " ".join(f"{each.category or '-'}{'?' * each.preliminary}" if each else "baseline" for each in responses)


def _cells(centre_mm, radius_mm):
    distances = np.linalg.norm(
        np.moveaxis(np.indices((60, 24, 24)), 0, -1) * CELL_MM + 1 - (centre_mm, 34, 34), axis=-1
    )
    return Packed.of((distances < radius_mm).astype(np.uint8))


def ball(number, centre_mm, radius_mm, target=True, oedema_mm=0):
    """A lesion on a line along the first axis. Without a radius it does not enhance."""
    enhancing, flair = (
        Measure((2 * radius,) * 2, 4 * radius**2, round(4.19e-3 * radius**3, 3), radius >= 5) if radius else ABSENT
        for radius in (radius_mm, radius_mm + oedema_mm)
    )
    extent = Extent.ENHANCING if radius_mm else Extent.FLAIR
    is_target = target and (enhancing if radius_mm else flair).measurable
    cells = (_cells(centre_mm, radius_mm), _cells(centre_mm, radius_mm + oedema_mm))
    return LesionSummary(number, "", enhancing, flair, extent if is_target else None, not radius_mm, (0, 0, 0), *cells)


def summary(*lesions, **changes):
    fields = {
        "affine": as_matrix(np.eye(4)),
        "volumes": TumourVolumes(sum(each.enhancing.volume_ml for each in lesions), 0.0, 0.0),
        "lesions": lesions,
        "sequences": ("T1", "T1c", "T2", "FLAIR"),
        "thickness_mm": dict.fromkeys(Extent, 1.0),
        "source": Source.FILE,
    }
    return VisitSummary(**fields | changes)


def patient_with(count, days=None, **entries):
    return Patient(tuple(Visit(f"v{n}", day(days[n] if days else 100 * n)) for n in range(count)), **entries)


def compared(*summaries, patient=None, **entries):
    patient = patient or patient_with(len(summaries), **entries)
    return compare_visits(patient, dict(zip(patient.keys, summaries, strict=True)))


def responses(comparison):
    return classes(each.response for each in comparison.visits)
