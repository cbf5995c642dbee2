"""Dice, also with sequences missing, and what smart clicks mend: python -m benchmarks.accuracy PATIENTS"""

import sys
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.common import patient_folders
from brats_viewer import Case, analyze, load_label_map, segment
from brats_viewer.editing.smart_click import smart_click
from brats_viewer.training.click.simulated_reader import largest_error
from tests.patients import dice_by_region

LEFT_OUT = [("t1",), ("t2",), ("flair",), ("t1", "t2"), ("t1", "flair"), ("t2", "flair")]


def main(patients: str) -> None:
    rows, click_seconds, without = {}, [], defaultdict(list)
    for folder in patient_folders(patients):
        automatic = analyze(folder).snapshot
        study, case = automatic.study, Case(automatic.study)
        truth = load_label_map(study.label_maps[0], study).labels.full(study.grid.shape)
        for names in LEFT_OUT:
            fewer = replace(study, scans={s: scan for s, scan in study.scans.items() if s.value not in names})
            without[names].append(dice_by_region(segment(fewer).labels.full(truth.shape), truth))
        case.use(automatic.segmentation)
        for _ in range(5):
            click, began = largest_error(case.mask.labels, truth), time.perf_counter()
            case.mask.apply(smart_click(study, case.mask.labels, automatic.segmentation, *click))
            click_seconds.append(time.perf_counter() - began)
        mended = 1 - np.sum(case.mask.labels != truth) / np.sum(automatic.labels != truth)
        rows[folder.name] = [*dice_by_region(automatic.labels, truth), mended]
    print("| patient | whole | core | enhancing | wrong voxels mended |")
    for name, (*dice, mended) in (rows | {"mean": np.mean(list(rows.values()), axis=0)}).items():
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in dice)} | {mended:.1%} |")
    for names, scores in without.items():
        print(f"Without {' and '.join(names)}: {np.mean(scores, axis=0).round(3)}")
    print(f"A click takes {np.median(click_seconds):.2f} s at the median and {max(click_seconds):.2f} s at the most.")


if __name__ == "__main__":
    main(sys.argv[1])
