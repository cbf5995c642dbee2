"""Which scans are one person's. A score is too good if a person is both trained on and scored."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from brats_viewer.core.errors import InputError
from brats_viewer.tables.reader import plain, read_table

_PATIENT_HEADINGS = ("patient", "patient_id", "id", "name")
# The public collections' ids, with the part that tells the visit left out, and then the usual words for a visit.
_PERSON_IN_NAME = re.compile(
    r"brats-[a-z]+-\d{5}(?=-\d{3})|upenn-gbm-\d+|ucsf-pdgm-\d+|sub-[a-z\d]+"
    r"|^.+?(?=[-_/ ](?:(?:ses|visit|week|tp|fu|follow-?up|baseline|pre-?op|post-?op)[-_ ]?\d*|\d{4}-\d\d-\d\d)$)"
)


def person_in(name: str) -> str:
    """A folder's name or a patient id, without what tells one visit from another."""
    found = _PERSON_IN_NAME.search(name.casefold())
    return found[0] if found else name.casefold()


def read_people(path: Path, names: Iterable[str]) -> dict[str, str]:
    """The person of each of the patients' `names` that the table at `path` lists."""
    table = read_table(path, ("person",))
    patient, person = table.require(*_PATIENT_HEADINGS), table.require("person")
    known = {plain(name): name for name in names}
    if strangers := [row[patient] for row in table.rows if plain(row[patient]) not in known]:
        raise InputError(f"{table.path.name} names patients that the cohort lacks, such as '{strangers[0]}'.")
    return {known[plain(row[patient])]: row[person].casefold() for row in table.rows if row[person]}


def by_person(clues: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """The keys of `clues` in sorted groups. Two that share a clue, directly or through others, are in one group."""
    scans = sorted(clues)
    numbers: dict[str, int] = {}
    links = np.array([(n, numbers.setdefault(clue, n)) for n, scan in enumerate(scans) for clue in clues[scan]])
    graph = coo_array((np.ones(len(links)), links.T), shape=(len(scans),) * 2)
    groups: dict[int, list[str]] = {}
    for scan, group in zip(scans, connected_components(graph, directed=False)[1], strict=True):
        groups.setdefault(group, []).append(scan)
    return list(groups.values())
