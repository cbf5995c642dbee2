"""Results for other programs to read."""

import csv
import json
from dataclasses import asdict
from io import StringIO

from brats_viewer import __version__, wording
from brats_viewer.results import Results
from brats_viewer.survival.wording import json_fields

FORMAT_VERSION = 1


def features_csv(results: Results) -> bytes:
    text = StringIO()
    marker = [("synthetic_patient", 1)] if results.snapshot.study.synthetic else []
    csv.writer(text, lineterminator="\n").writerows([("name", "value"), *marker, *results.features.items()])
    return text.getvalue().encode()


def result_json(results: Results, seconds: dict[str, float]) -> bytes:
    snapshot, volumes, survival = results.snapshot, results.volumes, results.survival
    content = {
        "format_version": FORMAT_VERSION,
        "software": f"BraTS Viewer {__version__}",
        "notice": wording.RESEARCH_ONLY,
        "synthetic": snapshot.study.synthetic,
        "patient": {"id": snapshot.study.patient_id, "sex": snapshot.study.sex, **asdict(snapshot.clinical)},
        "study_date": snapshot.study.date,
        "sequences": {sequence.value: title for sequence, title in snapshot.study.series.items()},
        "preparation": snapshot.study.preparation,
        "mask": {
            "source": snapshot.outline.source,
            "name": snapshot.outline.name,
            "device": snapshot.outline.device,
            "corrected_ml": results.corrections.total_ml,
        },
        "sign_off": snapshot.sign_off and asdict(snapshot.sign_off),
        "finding": wording.empty_finding(results),
        "volumes_ml": {
            "whole": volumes.whole_ml,
            "core": volumes.core_ml,
            "enhancing": volumes.enhancing_ml,
            "necrosis": volumes.necrosis_ml,
            "oedema": volumes.oedema_ml,
        },
        **json_fields(survival),
        "warnings": wording.warnings(results),
        "seconds": {stage: round(spent, 4) for stage, spent in seconds.items()},
    }
    return (json.dumps(content, indent=2) + "\n").encode()
