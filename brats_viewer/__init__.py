"""BraTS Viewer: outline, measure and report gliomas on MRI. Research software, not a medical device."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Imported on first use, so that `brats-viewer --help` and the window start without the slow libraries.
_HOMES = {
    "Adjustment": "core.adjustment",
    "Case": "case.state",
    "Choice": "intake.identify.assign",
    "Clinical": "core.clinical",
    "Compartment": "core.labels",
    "InputError": "core.errors",
    "Plane": "core.geometry.orientation",
    "SegmentationOptions": "segmentation.options",
    "Sequence": "core.study",
    "Withheld": "survival.estimate",
    "analyze": "workflows.analysis",
    "brush": "editing.brush",
    "compare": "workflows.comparing",
    "compute_results": "case.results",
    "fetch_study": "workflows.from_pacs",
    "load_label_map": "intake.label_maps.loading",
    "load_series": "intake.acquired",
    "load_study": "workflows.opening",
    "region_values": "features.series_values",
    "segment": "segmentation.pipeline",
    "stored_case": "store.journal",
    "write_dicom": "workflows.dicom_objects",
    "write_results": "export.folder",
    "write_rtstruct": "workflows.dicom_objects",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
