"""The rules' agreement with LUMIERE's experts: python -m benchmarks.lumiere lumiere_visits.csv

The table has only each visit's automatic enhancing volume. That is taken as one ball, measurable from 10 mm across.
A visit rated 'Post-Op' is a baseline, and radiotherapy, steroids and clinical status are not entered.
"""

import csv
import datetime
import math
import sys
from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path

from brats_viewer.case.patient import Criteria, Method, Mode
from brats_viewer.case.summary import Measure
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.features.lesions.findings import SPECK_VOXELS
from brats_viewer.features.lesions.rano import LEAST_DIAMETER_MM
from brats_viewer.response.burden import Course, has_grown
from brats_viewer.response.rules import History, TimePoint, assess

CLASSES = ("CR", "PR", "SD", "PD")


def as_ball(volume_mm3: float) -> Measure:
    if volume_mm3 <= SPECK_VOXELS:
        return Measure()
    side_mm = (6 * volume_mm3 / math.pi) ** (1 / 3)
    return Measure((side_mm, side_mm), side_mm**2, volume_mm3 / 1000, side_mm >= LEAST_DIAMETER_MM)


def ratings(visits: list[dict[str, str]]) -> list[tuple[str, str, bool]]:
    """For each rated visit of one patient: the experts' class, the proposed one, and whether a bare +40% is met."""
    volumes = [float(visit["enhancing_mm3"]) for visit in visits]
    measures = list(map(as_ball, volumes))
    points = [TimePoint(datetime.date(2000, 1, 1) + datetime.timedelta(weeks=int(each["week"]))) for each in visits]
    history = History(points, {Extent.ENHANCING: [Course(1, measures)]}, (), Criteria(Method.VOLUME))
    baselines = [index for index, visit in enumerate(visits) if visit["experts_rating"].startswith("Post-Op")]
    found = []
    for baseline, following in pairwise([*baselines, len(visits)]):
        targets = {Extent.ENHANCING: frozenset([1] if measures[baseline].measurable else [])}
        for index, response in assess(history, baseline, following - 1, Mode.ENHANCING, targets).items():
            bare = has_grown(volumes[index], min(volumes[baseline:index]), Method.VOLUME)
            found.append((visits[index]["experts_rating"], str(response.category), bare))
    return [each for each in found if each[0] in CLASSES]


def main(table: Path) -> None:
    rows = [row for row in csv.DictReader(table.read_text().splitlines()) if row["enhancing_mm3"]]
    patients = [ratings(list(visits)) for _, visits in groupby(rows, key=lambda row: row["id"])]
    rated = [each for patient in patients for each in patient]
    counts = Counter((experts, proposed) for experts, proposed, _ in rated)
    print(f"{len(rated)} visits of {sum(map(bool, patients))} patients. Rows are the experts', columns the proposal.")
    print("", *CLASSES, "agree", sep="\t")
    for experts in CLASSES:
        row = [counts[experts, proposed] for proposed in CLASSES]
        print(experts, *row, f"{counts[experts, experts] / sum(row):.0%}", sep="\t")
    shares = {
        "The same class": [experts == proposed for experts, proposed, _ in rated],
        "Progression or not": [(experts == "PD") == (proposed == "PD") for experts, proposed, _ in rated],
        "Progression or not, by a bare +40%": [(experts == "PD") == bare for experts, _, bare in rated],
        "Progression or not, by always saying PD": [experts == "PD" for experts, _, _ in rated],
    }
    for title, agreed in shares.items():
        print(f"{title}: {sum(agreed) / len(agreed):.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
