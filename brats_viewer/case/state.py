"""One patient's state."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any, Generic, TypeVar

import numpy as np

from brats_viewer.case.results import Results, compute_results
from brats_viewer.case.snapshot import SignOff, Snapshot
from brats_viewer.core.clinical import LONGEST_TEXT, Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.core.lesion_edits import Footprint, LesionEdits
from brats_viewer.core.remarks import Remarks
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.editing.mask import Mask
from brats_viewer.survival.choice import SurvivalChoice

T = TypeVar("T")
_SIGNED_ENTRIES = ("clinical", "remarks", "lesion_edits")


class _Entry(Generic[T]):
    """Something that the user enters. A change is told to the observers."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"_{name}"

    def __get__(self, case: "Case", owner: type) -> T:
        return getattr(case, self._name)

    def __set__(self, case: "Case", value: T) -> None:
        if value != getattr(case, self._name):
            setattr(case, self._name, value)
            case.announce()


class Case:
    """`observers` hear when an entry or the sign-off is set; the mask has observers of its own.

    `notes` tell the reader how a command came by this state. They are not stored. `known_lesions` are the
    footprints of the last results, by which lesions keep their ids.
    """

    remarks = _Entry[Remarks]()
    survival_choice = _Entry[SurvivalChoice]()

    def __init__(self, study: Study) -> None:
        self.study = study
        self.mask = Mask(study.grid.shape)
        self.observers: list[Callable[[], None]] = []
        self._clinical = study.clinical
        self._remarks = Remarks()
        self.known_lesions: tuple[Footprint, ...] = ()
        self._survival_choice = SurvivalChoice()
        self._sign_off: SignOff | None = None
        self._as_signed: Snapshot | None = None
        self._compared = (-1, False)
        self.was_signed = False
        self.notes: tuple[str, ...] = ()

    @property
    def clinical(self) -> Clinical:
        """Saying whether the scan is post-operative changes a model's outline to suit, and keeps the corrections."""
        return self._clinical

    @clinical.setter
    def clinical(self, clinical: Clinical) -> None:
        answer_changed = bool(clinical.postoperative) != bool(self._clinical.postoperative)
        self.recall_clinical(clinical)
        suited = self.mask.segmentation.for_scan(bool(clinical.postoperative))
        if answer_changed and suited is not self.mask.segmentation:
            self.mask.rebase(suited)

    def recall_clinical(self, clinical: Clinical) -> None:
        """Set `clinical` and leave the mask as it is, as when both are restored."""
        if clinical != self._clinical:
            self._clinical = clinical
            self.announce()

    @property
    def lesion_edits(self) -> LesionEdits:
        return self.mask.lesion_edits

    @property
    def sign_off(self) -> SignOff | None:
        """A change to the mask, the clinical entries, the remarks or the lesions withdraws it, until undone."""
        signed = self._as_signed
        if signed is None or any(getattr(signed, name) != getattr(self, name) for name in _SIGNED_ENTRIES):
            return None
        if self._compared[0] != self.mask.revision:
            same = not self.mask.in_stroke and self.mask.segmentation == signed.segmentation
            self._compared = (self.mask.revision, same and np.array_equal(self.mask.labels, signed.labels))
        return self._sign_off if self._compared[1] else None

    @sign_off.setter
    def sign_off(self, sign_off: SignOff | None) -> None:
        self._as_signed = self.snapshot() if sign_off else None
        self._sign_off, self._compared, self.was_signed = sign_off, (self.mask.revision, True), sign_off is not None
        self.announce()

    @property
    def sign_off_withdrawn(self) -> bool:
        return self.was_signed and self.sign_off is None

    def sign(self, reader: str, seen: Results | None = None) -> None:
        """Sign the case off as it is, and freeze its numbers.

        `reader` is a name. `seen` are the results that were shown; unless they are current, measuring takes a while.
        """
        if not 0 < len(reader.strip()) <= LONGEST_TEXT:
            raise InputError(f"A sign-off needs the reader's name, of at most {LONGEST_TEXT} characters.")
        self.mask.end_stroke()
        results = seen if seen and self.is_current(seen) else compute_results(self.snapshot(), seen)
        self.known_lesions = results.findings.footprints
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        self.sign_off = SignOff(reader.strip(), now, results.corrections.total_ml, results.numbers)

    def announce(self) -> None:
        for observer in self.observers:
            observer()

    def use(self, segmentation: Segmentation) -> None:
        """Replace the mask with a model's outline or a label map, undoably."""
        postoperative = self.clinical.postoperative
        self.mask.replace(segmentation if postoperative is None else segmentation.for_scan(postoperative))
        self.follow_segmentation()

    def follow_segmentation(self) -> None:
        """Labels of a scan after surgery make the scan post-operative, unless the user has said otherwise."""
        if self.mask.segmentation.post_treatment and self.clinical.postoperative is None:
            self.clinical = replace(self.clinical, postoperative=True)

    def snapshot(self) -> Snapshot:
        mask = self.mask
        return Snapshot(
            self.study,
            mask.copy(),
            mask.revision,
            mask.segmentation,
            known_lesions=self.known_lesions,
            **self._entries(),
        )

    def is_current(self, results: Results) -> bool:
        """Whether `results` are this patient's, and nothing that they depend on has changed since."""
        then = results.snapshot
        same_mask = then.study is self.study and then.revision == self.mask.revision
        return same_mask and all(getattr(then, name) == value for name, value in self._entries().items())

    def _entries(self) -> dict[str, Any]:
        names = (*_SIGNED_ENTRIES, "survival_choice", "sign_off", "sign_off_withdrawn", "notes")
        return {name: getattr(self, name) for name in names}
