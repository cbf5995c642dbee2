"""Lesions across visits, the choice of baselines, flags, and the reader's signature."""

from dataclasses import replace

import numpy as np
import pytest

from brats_viewer.case.patient import Condition, Criteria, Mode, ResponseClass, Sighting, as_matrix
from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import Region, TumourVolumes
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.segmentation import Source
from brats_viewer.response.overlay import CHANGES, change_map
from brats_viewer.text.response import headline, lesion_rows, standing
from tests.response_cases import ball, compared, patient_with, responses, summary, treatment


def one(radius_mm, **changes):
    return summary(ball(1, 40, radius_mm), **changes)


def parts(comparison):
    return {track.id: [[part.id for part in each.parts] for each in track.appearances] for track in comparison.tracks}


def test_lesions_are_matched_by_place_whatever_their_ids_and_the_head_s_position():
    moved = np.eye(4)
    moved[0, 3] = -30
    patient = patient_with(2).changing_visit("v1", to_patient=as_matrix(moved))
    later = summary(ball(1, 130, 8), ball(2, 70, 12), ball(3, 40, 4))
    comparison = compared(summary(ball(1, 40, 12), ball(2, 100, 8)), later, patient=patient)
    assert parts(comparison) == {1: [[1], [2]], 2: [[2], [1]], 3: [[], [3]]}
    assert [track.appearances[1].is_new for track in comparison.tracks] == [False, False, True]


def test_a_small_lesion_that_has_shifted_with_the_brain_is_the_same():
    assert parts(compared(summary(ball(1, 40, 3)), summary(ball(1, 47, 3)))) == {1: [[1], [1]]}
    assert parts(compared(summary(ball(1, 40, 3)), summary(ball(1, 58, 3)))) == {1: [[1], []], 2: [[], [1]]}


def test_merged_lesions_count_once_and_part_again():
    apart = summary(ball(1, 40, 10), ball(2, 62, 8))
    comparison = compared(apart, summary(ball(1, 48, 13)), apart)
    assert parts(comparison) == {1: [[1], [1], [1]], 2: [[2], [], [2]]}
    assert comparison.tracks[1].appearances[1].merged_into == 1
    assert responses(comparison) == "baseline SD SD"
    assert lesion_rows(comparison, 1)[1].note == "merged into 1"


def test_a_target_that_merges_into_a_non_target_is_not_gone():
    comparison = compared(summary(ball(1, 40, 6), ball(2, 60, 12, target=False)), summary(ball(1, 54, 18)))
    assert responses(comparison) == "baseline PD"


def test_the_fragments_of_a_lesion_are_summed_and_are_not_new():
    comparison = compared(summary(ball(1, 50, 20)), summary(ball(1, 38, 7), ball(2, 62, 6)))
    assert parts(comparison) == {1: [[1], [1, 2]]}
    assert comparison.visits[1].burdens == {Extent.ENHANCING: 14**2 + 12**2}
    assert responses(comparison) == "baseline PR?"


def test_a_nodule_elsewhere_in_the_oedema_is_new_though_the_first_has_gone():
    comparison = compared(summary(ball(1, 40, 8, oedema_mm=24)), summary(ball(1, 68, 6, oedema_mm=24)))
    assert parts(comparison) == {1: [[1], []], 2: [[], [1]]}
    assert responses(comparison) == "baseline PD"


def test_a_lesion_that_stops_enhancing_and_recurs_keeps_its_track():
    comparison = compared(one(10), summary(ball(1, 40, 0, oedema_mm=15)), one(6))
    assert parts(comparison) == {1: [[1], [1], [1]]}
    assert responses(comparison) == "baseline CR? PD"


def test_the_reader_corrects_a_match_either_way():
    visits, lesion = (one(10), summary(ball(1, 90, 10))), Sighting("v1", 1)
    assert responses(compared(*visits)) == "baseline PD"
    matched = patient_with(2).matching(lesion, Sighting("v0", 1))
    assert responses(compared(*visits, patient=matched)) == "baseline SD"
    assert responses(compared(*visits, patient=matched.matching_automatically(lesion))) == "baseline PD"
    assert responses(compared(one(10), one(10), patient=patient_with(2).matching(lesion, None))) == "baseline PD"
    with pytest.raises(InputError, match="earlier visit"):
        matched.matching(Sighting("v0", 1), lesion)


def test_the_baseline_s_targets_stay_the_targets():
    first = summary(ball(1, 40, 15), ball(2, 100, 6, target=False))
    later = summary(ball(1, 40, 4, target=False), ball(2, 100, 6))
    comparison = compared(first, later)
    assert comparison.visits[1].baseline.targets == {Extent.ENHANCING: {1}}
    assert responses(comparison) == "baseline PR?"


def test_the_table_has_the_changes_from_baseline_nadir_and_last_visit():
    (row,) = lesion_rows(compared(one(20), one(10), one(11), one(15)), 3)
    assert row[3:9] == ("Target", "30.0 × 30.0 mm", "14.1 mL", "−44%", "+125%", "+86%")


@pytest.mark.parametrize(
    ("treatments", "expected"),
    [
        ([], "baseline PR? PD PD"),
        ([("surgery", 98)], "baseline baseline PD PD"),
        ([("biopsy", 98)], "baseline PR? PD PD"),
        ([("surgery", 98), ("radiotherapy", 172), ("drug", 210)], "baseline baseline baseline SD"),
        ([("radiotherapy", -28), ("drug", 210)], "baseline PR? PD SD"),
        ([("drug", 110)], "baseline baseline PD PD"),
    ],
)
def test_treatments_choose_the_baselines(treatments, expected):
    entered = tuple(treatment(*each) for each in treatments)
    assert responses(compared(one(20), one(10), one(14), one(14), treatments=entered)) == expected


def test_the_first_scan_after_radiotherapy_is_compared_until_it_can_serve_as_baseline():
    comparison = compared(one(10), one(14), treatments=(treatment("radiotherapy", 72),))
    assert responses(comparison) == "baseline PD?"
    assert any("takes as the baseline" in each for each in comparison.visits[1].response.reasons)


def test_the_reader_chooses_the_baseline():
    comparison = compared(one(10), one(20), one(20), criteria=Criteria(baseline="v1"))
    assert [headline(each) for each in comparison.visits] == ["Before the baseline", "Baseline", "Stable disease (SD)"]


def test_the_mode_follows_the_tumour():
    diffuse, mixed = summary(ball(1, 40, 0, oedema_mm=20)), summary(ball(1, 40, 10), ball(2, 100, 0, oedema_mm=15))

    def mode(*summaries, **entries):
        return compared(*summaries, **entries).visits[-1].baseline.mode

    assert (mode(diffuse, diffuse), mode(mixed, mixed)) == (Mode.NON_ENHANCING, Mode.MIXED)
    assert mode(replace(diffuse, glioblastoma=True), diffuse) is Mode.ENHANCING
    assert mode(one(15), diffuse, diffuse, treatments=(treatment("surgery", 99),)) is Mode.ENHANCING


def test_an_operation_that_was_not_entered_is_no_response():
    after = one(3, volumes=TumourVolumes(0.1, 0, 0, 20))
    assert responses(compared(one(15), after)) == "baseline -"
    unanswered = one(5, may_hold_cavity=True)
    assert responses(compared(one(15), unanswered)) == "baseline -"
    assert responses(compared(one(15, may_hold_cavity=True), unanswered)) == "baseline PR?"
    entered = compared(one(15), after, treatments=(treatment("surgery", 98),))
    assert entered.visits[1].resection.category == "2B"
    assert compared(one(15), after, treatments=(treatment("surgery", 50),)).visits[1].resection is None


@pytest.mark.parametrize(
    "unusable",
    [
        one(3, volumes=TumourVolumes(1, 0, 0, at_least=True)),
        summary(outlined=False),
        summary(thickness_mm={Extent.FLAIR: 1.0}),
    ],
)
def test_a_visit_that_cannot_be_measured_has_no_class_and_is_no_nadir(unusable):
    assert responses(compared(one(10), unusable, one(10))) == "baseline - SD"
    assert responses(compared(unusable, one(10))) == "baseline -"


def test_nothing_is_proposed_past_a_stale_visit():
    assert responses(compared(one(10), one(10), None, one(10))) == "baseline SD - -"


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({"source": Source.MODEL, "model_sha256": "a"}, ["outline"]),
        ({"thickness_mm": dict.fromkeys(Extent, 5.0)}, ["slices"]),
        ({"thickness_mm": dict.fromkeys(Extent, 2.0)}, []),
        ({"sequences": ("T1c", "FLAIR")}, ["sequences"]),
    ],
)
def test_unlike_visits_are_flagged(changes, kinds):
    assert [flag.kind for flag in compared(one(10), one(10, **changes)).visits[1].flags] == kinds


def test_a_signature_freezes_its_numbers_and_lapses_when_they_change():
    proposal = compared(one(10), one(14), one(14))
    with pytest.raises(InputError, match="comment"):
        proposal.signature("v1", "A. Reader", ResponseClass.SD, False)
    signed = proposal.signature("v1", "A. Reader", ResponseClass.SD, False, "Radiation necrosis.")
    patient = proposal.patient.changing_visit("v1", signed=signed)
    assert signed.numbers == {"enhancing_now_mm2": 784, "enhancing_baseline_mm2": 400, "enhancing_nadir_mm2": 400}

    later_changed = compared(one(10), one(14), summary(ball(1, 40, 20), ball(2, 120, 8)), patient=patient).visits[1]
    assert headline(later_changed) == "Stable disease (SD)"
    for changed in (
        compared(one(11), one(14), one(14), patient=patient),
        compared(one(10), one(14), one(14), patient=patient.changing_visit("v1", condition=Condition(8))),
    ):
        assert headline(changed.visits[1]) == "Progressive disease (PD)"
        assert "changed since" in standing(changed.visits[1])


def test_the_change_map_tells_new_from_gone():
    now, before = np.array([4, 4, 0, 2, 0], np.uint8), np.array([4, 2, 4, 2, 5], np.uint8)
    kinds = [CHANGES[each] for each in ("unchanged", "new", "gone")]
    assert change_map(now, before, Region.ENHANCING).tolist() == [*kinds, 0, 0]


@pytest.mark.parametrize(
    ("suspected_mm", "later", "expected"),
    [
        (110, ball(2, 110, 0, oedema_mm=6), "SD"),
        (110, ball(2, 110, 0, oedema_mm=14), "PD"),  # it joins the sum, which then passes the limit
        (80, ball(2, 110, 0, oedema_mm=6), "PD"),
        (110, ball(2, 110, 6), "PD"),  # enhancement is new whatever lay there
    ],
)
def test_what_the_model_had_left_out_is_not_new(suspected_mm, later, expected):
    mass, suspected = ball(1, 40, 0, oedema_mm=20), ball(9, suspected_mm, 0, oedema_mm=4).mass_cells
    assert responses(compared(summary(mass, suspected_cells=suspected), summary(mass, later))) == f"baseline {expected}"
