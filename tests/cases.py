"""Cases of the small made-up patient."""

import brats_viewer as bv
from brats_viewer.store.journal import Journal
from tests.patients import SHAPE

STROKE = bv.brush(SHAPE, (18, 34, 18), (20, 36, 18), 3, bv.Compartment.OEDEMA)


def outlined_case(patient, case=None):
    case = case or bv.Case(bv.load_study(patient))
    case.use(bv.load_label_map(patient / "case_seg.nii.gz", case.study))
    return case


def store_corrected(patient, reader=None, **entries):
    """As the window would leave it."""
    journal = Journal(bv.load_study(patient))
    journal.restore()
    journal.begin()
    case = outlined_case(patient, journal.case)
    case.mask.apply(STROKE)
    for name, value in entries.items():
        setattr(case, name, value)
    if reader:
        case.sign(reader)
    journal.close()
    return case
