"""One patient's state."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any, Generic, TypeVar

from brats_viewer.case.results import Results
from brats_viewer.case.snapshot import Corrections, SignOff, Snapshot
from brats_viewer.core.clinical import LONGEST_TEXT, Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.core.remarks import Remarks
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.editing.mask import Mask
from brats_viewer.features.lesions.diameters import Diameters
from brats_viewer.survival.choice import SurvivalChoice

T = TypeVar("T")


class _Entry(Generic[T]):
    """Something that the user enters. A change is told to the observers, and withdraws a sign-off that covers it."""

    def __init__(self, signed: bool = True) -> None:
        self._signed = signed

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"_{name}"

    def __get__(self, case: "Case", owner: type) -> T:
        return getattr(case, self._name)

    def __set__(self, case: "Case", value: T) -> None:
        if value != getattr(case, self._name):
            setattr(case, self._name, value)
            case.sign_off = None if self._signed else case.sign_off


class Case:
    """`observers` hear when an entry or the sign-off is set; the mask has observers of its own."""

    clinical = _Entry[Clinical]()
    remarks = _Entry[Remarks]()
    drawn_diameters = _Entry[tuple[Diameters, ...]]()
    survival_choice = _Entry[SurvivalChoice](signed=False)

    def __init__(self, study: Study) -> None:
        self.study = study
        self.mask = Mask(study.grid.shape)
        self.observers: list[Callable[[], None]] = []
        self._clinical = study.clinical
        self._remarks = Remarks()
        self._drawn_diameters = ()
        self._survival_choice = SurvivalChoice()
        self._sign_off: SignOff | None = None
        self._signed_revision = 0

    @property
    def sign_off(self) -> SignOff | None:
        """Any later change to the mask, the clinical entries, the remarks or the diameters withdraws it."""
        return self._sign_off if self._signed_revision == self.mask.revision else None

    @sign_off.setter
    def sign_off(self, sign_off: SignOff | None) -> None:
        self._sign_off, self._signed_revision = sign_off, self.mask.revision
        for observer in self.observers:
            observer()

    def sign(self, reader: str) -> None:
        if not 0 < len(reader.strip()) <= LONGEST_TEXT:
            raise InputError(f"A sign-off needs the reader's name, of at most {LONGEST_TEXT} characters.")
        self.mask.end_stroke()
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        self.sign_off = SignOff(reader.strip(), now, Corrections.of(self.snapshot()).total_ml)

    def use(self, segmentation: Segmentation) -> None:
        """Replace the mask with a model's outline or a label map, undoably."""
        self.mask.replace(segmentation)
        if segmentation.post_treatment and self.clinical.postoperative is None:
            self.clinical = replace(self.clinical, postoperative=True)

    def snapshot(self) -> Snapshot:
        mask = self.mask
        return Snapshot(self.study, mask.copy(), mask.revision, mask.segmentation, **self._entries())

    def is_current(self, results: Results) -> bool:
        """Whether `results` are this patient's, and nothing that they depend on has changed since."""
        then = results.snapshot
        same_mask = then.study is self.study and then.revision == self.mask.revision
        return same_mask and all(getattr(then, name) == value for name, value in self._entries().items())

    def _entries(self) -> dict[str, Any]:
        names = ("clinical", "sign_off", "remarks", "drawn_diameters", "survival_choice")
        return {name: getattr(self, name) for name in names}
