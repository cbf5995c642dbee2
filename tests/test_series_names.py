"""What names and headers propose, and which of several series is taken."""

import pytest

from brats_viewer import Sequence, load_study
from brats_viewer.intake.identify.assign import UnsureOfSequences
from brats_viewer.intake.identify.kind import kind_of, terms
from brats_viewer.intake.identify.naming import Acquisition, is_agent
from tests.dicom_files import PROTOCOL, item, series_datasets, write_series, write_study
from tests.patients import centred_affine, make_patient

NAMES = {
    Sequence.T1: "T1 C-|T1 -C|T1 POSTERIOR FOSSA|T1 POST SURGERY|sub-01_ce-none_T1w|3D T1 SIN GD|T1 NO CONTRAST"
    "|T1 NON GAD|t1 before contrast|t1 vor KM|T1 avant gado|T1 SENZA MDC|T1 SEM GD|T1 zonder contrast|AXT1SE|SAGT1PRE"
    "|T1COR|T1NONGAD|t1_tirm_tra_dark-fluid|T1 AX FLAIR|t1_mpr_sag|T1 FOV 24 cm|T1 dixon in phase|brain and spine T1",
    Sequence.T1C: "CT1|T1 CM|T1+K|T1 con contraste|AXT1POSTGD|SAGT1+C|T1 C+|T1-C|T1POST|t1 mit Kontrastmittel"
    "|T1 post-op gd|3DSPGRPOST|T1 fat sat gd|brain w wo T1 post",
    Sequence.T2: "AXT2FSE|T2FSE|T2 post gd",
    Sequence.FLAIR: "AXFLAIR|T2FLAIRAX|t2_tirm_tra_dark-fluid",
    None: "t1_mprage_ph|sub-01_part-phase_T1w|AX T2 GRE|T2*GRE|t2_ci3d_tra|FIESTA|MRV T1|T1 map|T1MAP|t1_vibe_dixon_F"
    "|C-SPINE T1|T1 POST SUB AX|SUB_S14-S2_1",
}


@pytest.mark.parametrize("expected", NAMES)
def test_names(expected):
    kinds = {name: kind_of(name, "", Acquisition()) for name in NAMES[expected].split("|")}
    assert {name: kind.guess for name, kind in kinds.items()} == dict.fromkeys(kinds, expected)
    assert all(bool(kind.set_aside) == (expected is None) for kind in kinds.values())


def test_a_filler_is_no_contrast_agent():
    assert not any(map(is_agent, ["", None, "NONE", "No", "ANONYMIZED", "REMOVED", "dummy", "XXXX", "n/a", "-"]))
    assert all(map(is_agent, ["GADOVIST", "9ML MULTIHANCE", "YES", "Dotarem"]))


def test_terms_are_read_from_one_string_or_several():
    assert terms("derived\\T1 MAP") == terms(["DERIVED", "T1_MAP"]) == ["DERIVED", "T1_MAP"]


def add_finer_series(folder, timing, description="x", **attributes):
    shape = (48, 56, 40)
    array = make_patient(shape)[0]["t1ce"]
    protocol = (20, description, *timing, "GADOVIST")
    write_series(folder / "added", series_datasets(array, centred_affine(shape), protocol, **attributes))


def write_thick_study(folder, **options):
    shape = (48, 56, 10)
    protocol = PROTOCOL | {"t1ce": (9, "ax t1 se", *PROTOCOL["t1ce"][2:])}
    write_study(folder, shape, centred_affine(shape, (1, 1, 4)), protocol=protocol, **options)


@pytest.mark.parametrize(
    ("timing", "attributes"),
    [
        ((600, 20, None), {"ScanningSequence": "GR"}),
        ((28, 20, None), {}),
        ((6, 2.5, None), {"FlipAngle": 60}),
        ((25, 4, None), {"AngioFlag": "Y"}),
        ((7, 2.4, None), {"ImageType": ["DERIVED", "PRIMARY", "DIXON", "FAT"]}),
        ((15, 2, None), {"ImageType": ["DERIVED", "PRIMARY", "T1 MAP"]}),
        ((500, 10, None), {"BodyPartExamined": "CSPINE"}),
        ((500, 10, None), {"ImageType": ["DERIVED", "SECONDARY", "SUBTRACTION"]}),
        ((500, 10, None), {"ImageType": ["DERIVED", "SECONDARY", "PROCESSED"]}),
        ((500, 10, None), {"ImageType": ["DERIVED", "PRIMARY", "MPR"]}),
        ((500, 10, None), {"description": "T1 +C reformat"}),
        ((500, 10, None), {"description": "T1 +C orbits"}),
    ],
)
def test_a_finer_series_of_another_kind_does_not_displace_the_t1c(tmp_path, timing, attributes):
    write_thick_study(tmp_path, enhanced=True)
    add_finer_series(tmp_path, timing, **attributes)
    assert load_study(tmp_path).series[Sequence.T1C] == "9 ax t1 se"


def test_a_finer_series_that_only_its_timing_calls_a_t1_is_asked_about(tmp_path):
    write_thick_study(tmp_path, enhanced=True)
    add_finer_series(tmp_path, (25, 4, None), "3d multi-slab")
    with pytest.raises(UnsureOfSequences, match="could be the T1c: '9 ax t1 se', '20 3d multi-slab'"):
        load_study(tmp_path)


def test_an_agent_that_was_not_administered_does_not_count(tmp_path):
    write_study(tmp_path, enhanced=True, protocol={name: PROTOCOL[name] for name in ("t1ce", "t2")})
    shape = (48, 56, 40)
    [plain] = series_datasets(make_patient()[0]["t1"], centred_affine(shape), PROTOCOL["t1"], enhanced=True)
    plain.ContrastBolusAgentSequence = [item(ContrastBolusAgentNumber=1)]
    plain.SharedFunctionalGroupsSequence[0].ContrastBolusUsageSequence = [item(ContrastBolusAgentAdministered="NO")]
    write_series(tmp_path / "plain", [plain])
    assert load_study(tmp_path).series[Sequence.T1] == "2 ax se"
