"""Choose the clean-up and the limits of the U-Net's cards on degraded packed patients, and show what they do.

    python scripts/calibrate_cards.py PACK RECORDS.jsonl [--patients N] [--write]

RECORDS.jsonl keeps what the network did, so a run that was stopped goes on. After `--write`, measure the cards' Dice
again with `python -m benchmarks.cards`.
"""

import argparse
import json
import os
import zlib
from functools import partial
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from measure_failures import Record, measure, reference_measures

from brats_viewer.runtime.cores import usable_cores
from brats_viewer.segmentation.doubts import doubts_from
from brats_viewer.segmentation.models.cards import CARDS_FILE, built_in_texts
from brats_viewer.segmentation.models.library import DEFAULT_MODEL, find_card

_FAILED_DICE = 0.8  # of the whole tumour
_PEAKS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)  # above that, some of the pieces are true lesions
_SOUND_PERCENTILE = 95
_MARGIN = 1.25
_UNSEEN_FALSE_CAVITY_ML = 6.5  # the largest in 34 pre-operative patients that the network had not seen


def measured(paths: list[Path], count: int | None, file: Path) -> tuple[list[Record], list[dict[str, float]]]:
    """The records of `count` of the patients at `paths`, through `file`, and the reference's measures of all."""
    sha256 = find_card(DEFAULT_MODEL).sha256
    lines = map(json.loads, file.read_text().splitlines()) if file.exists() else ()
    done = {line["patient"]: line["records"] for line in lines if line["sha256"] == sha256}
    chosen = sorted(paths, key=lambda path: zlib.crc32(path.name.encode()))[:count]
    missing = [path for path in chosen if path.stem not in done]
    os.environ["OMP_NUM_THREADS"] = "1"  # patients run side by side
    with get_context("spawn").Pool(usable_cores()) as pool, file.open("a") as out:
        for path, records in zip(missing, pool.imap(partial(measure, DEFAULT_MODEL), missing), strict=True):
            done[path.stem] = records
            print(json.dumps({"sha256": sha256, "patient": path.stem, "records": records}), file=out, flush=True)
        return [record for path in chosen for record in done[path.stem]], pool.map(reference_measures, paths)


def kept_mm3(record: Record, least_peak: float) -> tuple[float, float]:
    """What is outlined, and how much of that rightly, when pieces that peak under `least_peak` are dropped."""
    kept = [(size, true) for size, _, peak, true in record["pieces"] if peak >= least_peak]
    return sum(size for size, _ in kept), sum(true for _, true in kept)


def whole_dice(record: Record, least_peak: float) -> float:
    outlined, right = kept_mm3(record, least_peak)
    both = outlined + record["true_mm3"][0]
    return 2 * right / both if both else 1.0


def choose_peak(ill: list[Record], healthy: list[Record]) -> float:
    """The probability that a piece must reach somewhere: the one with the best Dice on the patients."""
    sizes, _, peaks, true = np.array([piece for record in ill + healthy for piece in record["pieces"]]).T
    for low, high in pairwise((*_PEAKS, 1.01)):
        some = (peaks >= low) & (peaks < high)
        share = true[some].sum() / max(sizes[some].sum(), 1)
        print(f"{some.sum()} pieces peak from {low} to {min(high, 1)}; {share:.0%} of their voxels are tumour")
    scores = {peak: float(np.mean([whole_dice(record, peak) for record in ill])) for peak in _PEAKS}
    for peak, score in scores.items():
        marked = [kept_mm3(record, peak)[0] for record in healthy]
        print(
            f"From {peak}: whole-tumour Dice {score:.4f}; of {len(healthy)} healthy brains, "
            f"{sum(mm3 > 0 for mm3 in marked)} are marked, {sum(mm3 > 1000 for mm3 in marked)} with over 1 mL"
        )
    return max(scores, key=scores.__getitem__)


def choose_limits(sound: list[Record], every: list[Record], references: list[dict[str, float]]) -> dict[str, float]:
    """Beyond every reference outline, or for the measures that need a model, beyond nearly all `sound` ones."""
    limits = {name: _MARGIN * max(each[name] for each in references) for name in references[0]}
    for name in sorted(sound[0]["measures"].keys() - limits.keys()):
        limits[name] = np.percentile([record["measures"][name] for record in sound], _SOUND_PERCENTILE)
    cavities_ml = [record["cavity_mm3"] / 1000 for record in every]
    limits["cavity_ml"] = _MARGIN * max(np.percentile(cavities_ml, _SOUND_PERCENTILE), _UNSEEN_FALSE_CAVITY_ML)
    asked = sum(ml > limits["cavity_ml"] for ml in cavities_ml)
    print(f"False cavities reach {max(cavities_ml)} mL, and {asked} of {len(every)} scans are asked about")
    return {name: float(f"{limit:.2g}") for name, limit in limits.items()}


def write_cards(peak: float, limits: dict[str, float]) -> None:
    cards = built_in_texts()
    for card in cards.values():
        settings = card["settings"]
        if card["network"] == cards[DEFAULT_MODEL]["network"]:
            others = [step for step in settings["clean_up"] if step["step"] != "drop_unconvincing"]
            settings["clean_up"] = [{"step": "drop_unconvincing", "probability": peak}, *others]
            settings["limits"] = limits
        else:
            settings["limits"] |= {name: limits[name] for name in ("brain_share", "fluid_ml")}
    CARDS_FILE.write_text(json.dumps(cards, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    parser.add_argument("records", type=Path)
    parser.add_argument("--patients", type=int, help="run the network on a fixed random sample of this many")
    parser.add_argument("--write", action="store_true", help="put the choices on the cards")
    arguments = parser.parse_args()
    every, references = measured(sorted(arguments.pack.glob("*.npz")), arguments.patients, arguments.records)
    ill, healthy = ([record for record in every if (record["kind"] == "healthy") == kind] for kind in (False, True))
    print(f"{len(ill)} degraded scans; bare Dice {np.mean([record['bare_dice'] for record in ill], axis=0).round(3)}")
    print(f"The T1 check takes enhancement from {sum(record['taken_for_blood_mm3'] > 0 for record in ill)}")

    peak = choose_peak(ill, healthy)
    failed = [record for record in ill if whole_dice(record, peak) < _FAILED_DICE]
    sound = [record for record in ill if record not in failed]
    limits = choose_limits(sound, every, references)
    for title, group in {"failed": failed, "sound": sound}.items():
        flagged = sum(bool(doubts_from(record["measures"], limits)) for record in group)
        print(f"{flagged} of {len(group)} {title} outlines are flagged")
    print(f"Chosen: a piece must reach {peak}; limits {limits}")
    if arguments.write:
        write_cards(peak, limits)


if __name__ == "__main__":
    main()
