"""Whose a stored case is. Equal pixels only prove that a mask fits: a pseudonymised or re-dated copy has them too."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from brats_viewer.core.study import Study
from brats_viewer.intake.cohort import place_name
from brats_viewer.intake.identify.naming import visit_in_name


@dataclass(frozen=True)
class Identity:
    """What the scans' own headers and file names say, whatever a reader enters later.

    `id_from_folder` is set where they give no patient id, so that a folder's name stands in for one.
    """

    id_from_folder: bool
    name: str
    date: str

    @classmethod
    def of(cls, study: Study) -> Self:
        if study.dicom:
            headers = study.dicom.attributes
            return cls(not headers["PatientID"].strip(), study.clinical.name, headers["StudyDate"] or study.date)
        named = any(visit_in_name(path.name).patient_id for path in study.input_files)
        id_from_folder = not named and _names_a_folder(study, study.patient_id)
        date = "" if _names_a_folder(study, study.date) else study.date
        return cls(id_from_folder, "" if study.synthetic else study.clinical.name, date)


@dataclass(frozen=True)
class Owner:
    """The study that a case was last saved for. Formats 1 and 2 kept no `identity`, only the name as entered."""

    patient_id: str
    folder: Path
    saved: datetime
    identity: Identity | None
    entered_name: str

    def is_study(self, study: Study) -> bool:
        """Whether `study`, which has the same pixels, is this one or this one moved, and not a copy as another's."""
        identity = Identity.of(study)
        if self.identity is None:
            return self._may_be(study, identity)
        if (self.identity.name, self.identity.date) != (identity.name, identity.date):
            return False
        if self.patient_id == study.patient_id:
            return True
        return self.identity.id_from_folder and identity.id_from_folder and not self._is_still_beside(study)

    def _may_be(self, study: Study, identity: Identity) -> bool:
        """Without the headers' name and date to compare, the files' times tell a moved study from a new copy."""
        same_id = self.patient_id == study.patient_id
        named_by_folder = self.patient_id in (self.folder.name, place_name(self.folder))
        if not (same_id or (named_by_folder and identity.id_from_folder)):
            return False
        if not (study.dicom or identity.name or identity.date):
            return same_id or not self._is_still_beside(study)
        older = sum(map(self._predates_saving, study.input_files))
        unchanged = 2 * older > len(study.input_files)
        return not self._is_still_beside(study) and (unchanged or (same_id and identity.name == self.entered_name))

    def _is_still_beside(self, study: Study) -> bool:
        """Whether the original lies where it was, so that `study` is a copy. Only newer files mean a reused name."""
        if self.folder == study.folder:
            return self.patient_id != study.patient_id and (self.folder / self.patient_id).is_dir()
        with suppress(OSError):
            return any(map(self._predates_saving, self.folder.rglob("*") if self.folder.is_dir() else [self.folder]))
        return True  # it may not be read, but it is there

    def _predates_saving(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_mtime <= self.saved.timestamp()


def _names_a_folder(study: Study, text: str) -> bool:
    return text == place_name(study.folder) or any((study.folder / text) in path.parents for path in study.input_files)
