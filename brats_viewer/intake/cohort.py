"""Find the patients in a folder of many, from names and as few headers as will do."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence
from brats_viewer.intake.entries import is_zip, list_entries, stamp
from brats_viewer.intake.formats import EXTENSION
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.file_series import series_in_file, stem_of
from brats_viewer.intake.image import reading
from brats_viewer.runtime.paths import printable

MOST_PATIENTS = 100_000
_DEEPEST = 6
_GROUP_NAME = re.compile(r"hgg?|lgg?|train(ing)?|test(ing)?|val(idation)?", re.IGNORECASE)


def patient_folders(cohort: Path) -> list[Path]:
    """Each patient's folder, zip or four-channel file, sorted; also from groups such as HGG and LGG.

    A folder without scans counts when it is named like a patient's, so that it fails rather than goes missing.
    """
    cohort = cohort.expanduser().resolve()
    if not cohort.is_dir():
        raise InputError(f"{cohort} is not a folder." if cohort.exists() else f"{cohort} does not exist.")
    patients = [cohort] if _holds_a_study(cohort) and not _is_group(cohort, 0) else list(_patients(cohort, 0))
    if not patients:
        raise InputError(f"{cohort} holds no patients. It should have a folder or a zip of scans for each.")
    if len(patients) > MOST_PATIENTS:
        raise InputError(f"{cohort} holds more than {MOST_PATIENTS:,} patients. Split it.")
    return patients


def place_name(place: Path) -> str:
    """Without the extension of a zip or a volume."""
    return printable(place.name if place.is_dir() else re.sub(r"(?i)\.zip$", "", stem_of(place.name)))


def patient_ids(cohort: Path, patients: list[Path]) -> list[str]:
    """Each patient's `place_name`, or its path within the cohort where that name is not the only one."""
    names = [place_name(patient) for patient in patients]
    uses, root = Counter(map(str.casefold, names)), cohort.expanduser().resolve()
    return [
        name if uses[name.casefold()] == 1 else printable(patient.relative_to(root).as_posix())
        for name, patient in zip(names, patients, strict=True)
    ]


def files_stamp(place: Path) -> str:
    """Changes when one of the patient's files is added, removed or replaced."""
    entries = list_entries(place) if place.is_dir() else {"": place}
    with reading(place.name, "a patient's scans"):
        return hashlib.sha256(repr([(name, stamp(entry)) for name, entry in entries.items()]).encode()).hexdigest()


def _patients(group: Path, depth: int) -> Iterator[Path]:
    children = _children(group)
    groups = {child for child in children if child.is_dir() and _is_group(child, depth + 1)}
    scanned = {c for c in children if c not in groups and (_first_scan(c) if c.is_dir() else _is_patient_file(c))}
    patterns = {_pattern(child) for child in scanned}
    for child in children:
        if child in groups:
            yield from _patients(child, depth + 1)
        elif child in scanned or (child.is_dir() and (_id(child) or _pattern(child) in patterns)):
            yield child


def _is_group(folder: Path, depth: int) -> bool:
    if depth > _DEEPEST or (depth and (_id(folder) or _holds_a_study(folder))):
        return False
    children = _children(folder)
    # One that is named for a sequence is a patient's series, whatever else its name or headers say.
    folders = [child for child in children if child.is_dir() and not _guess(child.name)]
    studies = [child for child in folders if _holds_a_study(child)]
    if (
        depth
        and len(studies) > 1
        and not _GROUP_NAME.fullmatch(folder.name)
        and all(naming.is_named_for_a_visit(each.name) for each in studies)
    ):
        return False
    return bool(
        _GROUP_NAME.fullmatch(folder.name)
        or any(map(_id, folders))
        or any(_is_patient_file(child) for child in children if not _guess(child.name))
        or len(studies) > 1
        or len(set(filter(None, map(_dicom_patient, folders)))) > 1
        or any(_is_group(child, depth + 1) for child in folders)
    )


def _children(folder: Path) -> list[Path]:
    """Without hidden files and earlier results. A folder that may not be read fails when it is opened."""
    names = sorted(os.listdir(folder)) if os.access(folder, os.R_OK | os.X_OK) else []  # noqa: PTH208
    children = [folder / name for name in names if not name.startswith((".", "__MACOSX"))]
    return [child for child in children if not os.path.exists(child / "result.json") or _holds_a_study(child)]  # noqa: PTH110


def _id(place: Path) -> str:
    return naming.visit_in_name(place.name).patient_id


def _pattern(place: Path) -> str:
    return re.sub(r"\d+", "0", place_name(place))


def _guess(name: str) -> Sequence | None:
    return naming.guess_sequence(stem_of(name), naming.Acquisition())


def _is_volume(path: Path) -> bool:
    return bool(EXTENSION.search(path.name)) and not naming.is_label_map(stem_of(path.name)) and path.is_file()


def _holds_a_study(folder: Path) -> bool:
    return len({_guess(path.name) for path in folder.glob("[!.]*") if _is_volume(path)} - {None}) > 1


def _is_patient_file(path: Path) -> bool:
    return is_zip(path) or (_is_volume(path) and len(series_in_file(path.name, path)) == len(Sequence))


def _is_series_zip(path: Path) -> bool:
    return is_zip(path) and _guess(path.stem) is not None


def _first_scan(folder: Path, depth: int = 0) -> Path | None:
    for child in _children(folder) if depth <= _DEEPEST else ():
        if child.is_dir():
            if found := _first_scan(child, depth + 1):
                return found
        elif (_is_volume(child) and folder.name != "labelsTr") or _is_series_zip(child) or _dicom_header(child):
            return child
    return None


def _dicom_header(path: Path) -> tuple[str, str] | None:
    """The patient's id and name, when the file is a DICOM picture."""
    if EXTENSION.search(path.name):
        return None
    from brats_viewer.intake.dicom.frames import read_frames

    frames = read_frames(path.name, path)
    return (str(frames[0].header.get("PatientID")), str(frames[0].header.get("PatientName"))) if frames else None


def _dicom_patient(folder: Path) -> tuple[str, str] | None:
    scan = _first_scan(folder)
    return _dicom_header(scan) if scan else None
