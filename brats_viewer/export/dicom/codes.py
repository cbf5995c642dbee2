"""The coded concepts that the objects use, besides the labels' own."""

from highdicom.sr import CodedConcept
from pydicom.sr.coding import Code

BRAIN = Code("12738006", "SCT", "Brain")
ABNORMAL_STRUCTURE = Code("49755003", "SCT", "Morphologically Abnormal Structure")
NEOPLASM = Code("108369006", "SCT", "Neoplasm")
SIDES = {
    "left": Code("7771000", "SCT", "Left"),
    "right": Code("24028007", "SCT", "Right"),
    "bilateral": Code("51440002", "SCT", "Bilateral"),
}

ARTIFICIAL_INTELLIGENCE = Code("123110", "DCM", "Artificial Intelligence")
MANUAL_PROCESSING = Code("123109", "DCM", "Manual Processing")
DEVICE = Code("121007", "DCM", "Device")
PROCEDURE = Code("25056-3", "LN", "MRI unspecified body region")
IMAGING_REPORT = Code("18748-4", "LN", "Diagnostic Imaging Report")
IMAGE_LIBRARY = Code("111028", "DCM", "Image Library")
IMAGE_LIBRARY_GROUP = Code("126200", "DCM", "Image Library Group")
DERIVED_MEASUREMENTS = Code("126011", "DCM", "Derived Imaging Measurements")
SOURCE = Code("260753009", "SCT", "Source")
COMMENT = Code("121106", "DCM", "Comment")

VOLUME, MILLILITRE = Code("118565006", "SCT", "Volume"), Code("mL", "UCUM", "milliliter")
AXES = Code("103339001", "SCT", "Long Axis"), Code("103340004", "SCT", "Short Axis")
MILLIMETRE = Code("mm", "UCUM", "millimeter")
LOWER_BOUND = Code("255605001", "SCT", "Minimum")
MANUAL, AUTOMATED = Code("87982008", "SCT", "Manual"), Code("8359006", "SCT", "Automated")
YES, NO = Code("373066001", "SCT", "Yes"), Code("373067005", "SCT", "No")

# DICOM's own lists have none of these. A scheme that starts with 99 is private.
_OWN = "99BRATSVIEWER"
MEASURABLE = Code("measurable", _OWN, "Measurable by RANO 2.0")
TARGET = Code("target", _OWN, "Target lesion")
FLAIR_ABNORMALITY = Code("flair", _OWN, "T2/FLAIR abnormality")
REPLACED_SERIES = Code("replaced", _OWN, "Replaced series")

concept = CodedConcept.from_code
