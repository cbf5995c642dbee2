"""What a reader is told about a model's outline."""

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.segmentation import Segmentation, Source

_OTHER_SCAN = {
    True: "This outline was made as for a scan after surgery. Run the model again for one before surgery.",
    False: "This outline was made as for a scan before surgery, so it has no resection cavity, and a small residual "
    "may have been cleaned away. Run the model again.",
}
HOW_TO_ANSWER = "Answer in the window, or with --postoperative or --no-postoperative."


def doubts_sentence(segmentation: Segmentation) -> str:
    """Empty unless the model seems to have failed at `segmentation`."""
    return f"Check this outline closely: {'; '.join(segmentation.doubts)}." if segmentation.doubts else ""


def outline_notes(segmentation: Segmentation, clinical: Clinical) -> list[str]:
    """About `segmentation`, as the outline of a scan that `clinical` describes. The gravest comes first."""
    notes = [doubts_sentence(segmentation)]
    if segmentation.source is Source.MODEL and segmentation.post_treatment != bool(clinical.postoperative):
        notes.append(_OTHER_SCAN[segmentation.post_treatment])
    if segmentation.large_cavity_ml and clinical.postoperative is False:
        notes.append(
            f"The model took {segmentation.large_cavity_ml:.0f} mL for a resection cavity, and may have left it out. "
            "If it is a cyst or necrosis, add it."
        )
    return [*filter(None, notes), *segmentation.notes]
