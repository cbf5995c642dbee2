"""What a series' headers say about the examination that it was made in."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

from brats_viewer.core.clinical import LONGEST_TEXT, OLDEST_YEARS
from brats_viewer.core.dicom_values import as_date

_LAST_DUMMY_BIRTH_YEAR = 1901
_IN_A_YEAR = {"D": 365.25, "W": 52.18, "M": 12}


class ExaminationTags(NamedTuple):
    """Empty strings and None are not known. Times are in minutes since midnight; `age_years` is the stated age."""

    birth_date: date | None = None
    sex: str = ""
    age_years: float | None = None
    weight_kg: float | None = None
    accession: str = ""
    description: str = ""
    study_uid: str = ""
    frame_of_reference: str = ""
    field_tesla: float | None = None
    study_time: int | None = None
    series_time: int | None = None
    acquisition_time: int | None = None
    acquisition_date: date | None = None


def examination_tags(get: Callable[[str], Any]) -> ExaminationTags:
    """`get` gives a value by its DICOM keyword, from a header or a JSON sidecar, and None for an absent one."""

    def text(keyword: str) -> str:
        return str(get(keyword) or "").strip()[:LONGEST_TEXT]

    born, moment = as_date(text("PatientBirthDate")), re.sub(r"(?<=\d)-(?=\d\d[-T])|T", "", text("AcquisitionDateTime"))
    return ExaminationTags(
        birth_date=born if born and born.year > _LAST_DUMMY_BIRTH_YEAR else None,
        sex={"M": "male", "F": "female"}.get(text("PatientSex"), ""),
        age_years=_stated_years(text("PatientAge")),
        weight_kg=_positive(text("PatientWeight")),
        accession=text("AccessionNumber"),
        description=text("StudyDescription"),
        study_uid=text("StudyInstanceUID"),
        frame_of_reference=text("FrameOfReferenceUID"),
        field_tesla=_positive(text("MagneticFieldStrength")),
        study_time=_minutes(text("StudyTime")),
        series_time=_minutes(text("SeriesTime")),
        acquisition_time=_minutes(text("AcquisitionTime") or moment[8:]),
        acquisition_date=as_date(text("AcquisitionDate") or moment[:8]),
    )


def age_on(day: date | None, tags: ExaminationTags) -> float | None:
    """The stated age in years, or else the one that follows from the date of birth."""
    if tags.age_years is None and day and tags.birth_date:
        return _as_age((day - tags.birth_date).days / _IN_A_YEAR["D"])
    return tags.age_years


def _stated_years(age: str) -> float | None:
    stated = re.fullmatch(r"(\d+)([DWMY]?)", age.upper())
    return _as_age(int(stated[1]) / _IN_A_YEAR.get(stated[2], 1)) if stated else None


def _as_age(years: float) -> float | None:
    """Anonymisers write an age of 0."""
    return round(years, 2) if 0 < years <= OLDEST_YEARS else None


def _positive(number: str) -> float | None:
    return float(number) or None if re.fullmatch(r"\d+\.?\d*", number) else None


def _minutes(time: str) -> int | None:
    """Anonymisers write midnight."""
    clock = re.match(r"(\d\d):?(\d\d)", time)
    return 60 * int(clock[1]) + int(clock[2]) or None if clock else None
