"""Signs that a patient was operated on, when nobody has said whether that is so."""

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.features.craniotomy import SMALLEST_OPENING_CM2, skull_opening_cm2

UNTIL_ANSWERED = "Was this patient operated on? The model knows only untreated tumours, so it needs the answer."


def surgery_question(snapshot: Snapshot, volumes: TumourVolumes) -> str | None:
    """What to ask about the case in `snapshot`, whose mask has `volumes`. None without a sign, or once answered."""
    if snapshot.clinical.postoperative is not None:
        return None
    signs = []
    if volumes.cavity_ml:
        signs.append("The outline holds a resection cavity.")
    elif cavity_ml := snapshot.segmentation.large_cavity_ml:
        signs.append(f"The model sees what may be a resection cavity of {cavity_ml:.0f} mL.")
    if skull_opening_cm2(snapshot.study) >= SMALLEST_OPENING_CM2:
        signs.append("Part of the skull seems to be missing, as after a craniotomy.")
    return " ".join(["Was this patient operated on?", *signs]) if signs else None
