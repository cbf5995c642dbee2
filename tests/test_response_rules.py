"""Each rule of RANO 2.0 and RANO resect, on both sides of its limit."""

from dataclasses import replace

import pytest

from brats_viewer.case.patient import Condition, Method, Mode, ResponseClass, Status
from brats_viewer.case.summary import Measure
from brats_viewer.core.labels import TumourVolumes
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.response.burden import REPEATABILITY, percent
from brats_viewer.response.resection import assess_resection, resect_class
from brats_viewer.response.rules import combined
from tests.response_cases import classes, day, judged, measure

TWO_D, VOLUME = Method


def said(response, words):
    return words in " ".join(response.reasons)


def on_steroids(*doses, last_status=Status.STABLE):
    *earlier, last = (Condition(dose, Status.STABLE) for dose in doses)
    return [*earlier, replace(last, status=last_status)]


@pytest.mark.parametrize(
    ("method", "size", "expected"),
    [
        *[(TWO_D, *each) for each in [(1250, "PD"), (1249.9, "SD"), (700, "SD"), (500.1, "SD"), (500, "PR?")]],
        *[(VOLUME, *each) for each in [(1400, "PD"), (1399.9, "SD"), (350.1, "SD"), (350, "PR?"), (0, "CR?")]],
    ],
)
def test_limits_of_enhancing_tumour(method, size, expected):
    assert classes(judged([1000, size], method=method)) == expected


@pytest.mark.parametrize(
    ("method", "size", "expected"),
    [
        *[(TWO_D, *each) for each in [(1250, "PD"), (750.1, "SD"), (750, "MR?"), (500.1, "MR?"), (500, "PR?")]],
        *[(VOLUME, *each) for each in [(1400, "PD"), (600.1, "SD"), (600, "MR?"), (350.1, "MR?"), (350, "PR?")]],
    ],
)
def test_limits_of_non_enhancing_tumour(method, size, expected):
    assert classes(judged(flair=[[1000, size]], method=method)) == expected


def test_a_limit_is_reached_whatever_binary_fractions_make_of_it():
    assert classes(judged([110.3, 154.42], method=VOLUME)) == "PD"
    assert (percent(0.2496), percent(0.25), percent(-0.4999), percent(0.001)) == ("+24.9%", "+25%", "−49.9%", "0%")


def test_progression_is_from_the_nadir_and_is_tested_before_response():
    assert classes(judged([1000, 300, 375])) == "PR? PD"
    assert classes(judged([1000, 300, 374])) == "PR PR"
    assert classes(judged([1000, 1200, 1249])) == "SD SD"


def test_targets_are_summed():
    assert classes(judged([600, 1000], [400, 249])) == "SD"
    assert classes(judged([600, 1000], [400, 250])) == "PD"


def test_complete_response_needs_the_other_lesions_gone_too():
    assert classes(judged([1000, 0], others=[[50, 20]])) == "PR?"
    assert classes(judged([1000, 0], others=[[50, 0]])) == "CR?"


def test_without_measurable_disease_the_best_class_is_stable():
    assert classes(judged(others=[[80, 0]])) == "SD"


@pytest.mark.parametrize(("size", "expected"), [((10, 10), "PD"), ((30, 9.9), "PR?")])
def test_a_new_lesion_counts_once_it_is_measurable(size, expected):
    (response,) = judged([2000, 500], others=[[0, size]])
    assert classes([response]) == expected
    assert said(response, "Lesion 2 is new")


def test_by_volume_a_lesion_has_to_be_deep_enough_too():
    flat = replace(measure((12, 12)), spans_slices=False)
    assert classes(judged([1000, 1000], others=[[0, flat]], method=VOLUME)) == "SD"
    assert classes(judged([1000, 1000], others=[[0, flat]])) == "PD"


def test_any_enhancement_is_progression_after_a_complete_response_or_none_before():
    assert classes(judged([1000, 0, 0], others=[[0, 0, (5, 5)]])) == "CR? PD"
    assert classes(judged([1000, 0, (5, 5)])) == "CR? PD"
    assert classes(judged(others=[[0, (5, 5)]])) == "PD"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [((5, 5), (10, 10), "PD"), ((5.1, 5), (10, 10), "SD"), ((6, 5.1), (20, 10), "SD"), ((4, 4), (12, 9.9), "SD")],
)
def test_an_unmeasurable_lesion_has_to_grow_by_5_mm_and_reach_10(before, after, expected):
    assert classes(judged(others=[[before, after]])) == expected


@pytest.mark.parametrize(
    ("method", "target", "other", "expected"),
    [
        *[(TWO_D, 1000, 250, "PD"), (TWO_D, 1000, 249.9, "SD"), (TWO_D, 999, 250, "SD")],
        *[(VOLUME, 1120, 280, "PD"), (VOLUME, 1200, 279.9, "SD")],
    ],
)
def test_a_grown_non_target_joins_the_sum_which_then_has_to_pass(method, target, other, expected):
    assert classes(judged([1000, target], others=[[200, other]], method=method)) == expected


def test_the_diameters_of_a_thin_rim_are_never_a_burden():
    rim = replace(measure((40, 40)), measurable=False, thin_rim=True, volume_ml=100)
    assert classes(judged([150, rim])) == "-"
    assert classes(judged([150, rim], method=VOLUME)) == "SD"
    assert classes(judged(others=[[rim, (12, 11)]])) == "PD"


def test_a_nodule_that_has_shrunk_to_a_cavity_s_lining_is_not_gone():
    lining = Measure(volume_ml=2)
    assert classes(judged([400, lining, (6, 6), (10, 10)])) == "PR PR PD"


def test_diameters_that_the_volume_does_not_bear_out_are_questioned():
    (jumped,), (grown,) = judged([1000, replace(measure(1300), volume_ml=1020)]), judged([1000, 1300])
    assert said(jumped, "check the diameters")
    assert not said(grown, "check the diameters")


@pytest.mark.parametrize(("days", "expected"), [(27, "PR? PR?"), (28, "PR PR")])
def test_a_response_is_confirmed_after_four_weeks(days, expected):
    assert classes(judged([1000, 400, 400], days=[0, 60, 60 + days])) == expected


def test_a_response_that_does_not_hold_stays_unconfirmed():
    first, second, third = judged([1000, 490, 560, 480])
    assert classes([first, second, third]) == "PR? SD PR?"
    assert said(first, "counts as SD")
    assert classes(judged([1000, 400, 0])) == "PR CR?"


@pytest.mark.parametrize(("days", "expected"), [(84, "PD?"), (85, "PD")])
def test_progression_is_preliminary_for_twelve_weeks_after_radiotherapy(days, expected):
    assert classes(judged([1000, 1300], days=[28, days], radiotherapy_end=0)) == expected


def test_proof_or_clinical_decline_needs_no_confirmation():
    for condition in (Condition(progression_proved=True), Condition(status=Status.WORSE)):
        early = {"days": [28, 60], "radiotherapy_end": 0, "conditions": [Condition(), condition]}
        assert classes(judged([1000, 1300], **early)) == "PD"


def test_confirmation_can_be_asked_for_at_any_time():
    assert classes(judged([1000, 1300], always_confirm=True)) == "PD?"


@pytest.mark.parametrize(
    ("days", "size", "expected"), [(28, 2500, "PD PD"), (28, 2499, "PD? SD"), (27, 2500, "PD? PD?")]
)
def test_confirmation_takes_further_growth_four_weeks_later(days, size, expected):
    first, second = judged([1000, 2000, size], days=[28, 80, 80 + days], radiotherapy_end=0)
    assert classes([first, second]) == expected
    assert second.progression_date == (day(80) if expected == "PD PD" else None)
    assert said(first, "did not confirm") == (expected == "PD? SD")


def test_after_pseudoprogression_the_nadir_starts_afresh():
    early = {"days": [28, 80, 120, 200], "radiotherapy_end": 0}
    assert classes(judged([1000, 2000, 1600, 1999], **early)) == "PD? SD SD"
    assert classes(judged([1000, 2000, 1600, 2000], **early)) == "PD? SD PD"


def test_an_early_new_lesion_joins_the_sum_and_has_to_be_confirmed():
    early = {"days": [28, 80, 120], "radiotherapy_end": 0}
    assert classes(judged([1000] * 3, others=[[0, 200, 499]], **early)) == "PD? SD"
    assert classes(judged([1000] * 3, others=[[0, 200, 500]], **early)) == "PD PD"
    assert classes(judged([1000] * 3, others=[[0, 200, 200], [0, 0, 120]], **early)) == "PD PD"


def test_a_rise_in_steroids_alone_is_neither_progression_nor_stable():
    assert classes(judged([1000, 1000], conditions=on_steroids(4, 4))) == "SD"
    assert classes(judged([1000, 1000], conditions=on_steroids(4, 4.5))) == "-"
    assert classes(judged([1000, 400], conditions=on_steroids(4, 8))) == "-"
    assert classes(judged([1000, 1300], conditions=on_steroids(4, 8))) == "PD"


def test_the_next_visit_settles_a_rise_in_steroids():
    assert classes(judged([1000] * 3, conditions=on_steroids(4, 8, 4))) == "SD SD"
    rise, decline = judged([1000] * 3, conditions=on_steroids(4, 8, 8, last_status=Status.WORSE))
    assert classes([rise, decline]) == "PD PD"
    assert decline.progression_date == day(100)


@pytest.mark.parametrize(("dose", "expected"), [(1, "CR?"), (1.5, "PR?")])
def test_complete_response_allows_only_replacement_steroids(dose, expected):
    assert classes(judged([1000, 0], conditions=on_steroids(4, dose))) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (Condition(4, Status.WORSE), "PD"),
        (Condition(2, Status.WORSE), "-"),
        (Condition(4, Status.WORSE_OTHER_CAUSE), "PR?"),
        (Condition(4, Status.BETTER, leptomeningeal=True), "PD"),
    ],
)
def test_clinical_findings(condition, expected):
    assert classes(judged([1000, 400], conditions=[Condition(4), condition])) == expected


def test_what_was_not_entered_is_stated():
    (unknown,) = judged([1000, 1300])
    assert [said(unknown, each) for each in ("steroid dose was not", "status was not", "12 weeks")] == [True] * 3
    (half,) = judged([1000, 1000], conditions=[Condition(), Condition(8, Status.STABLE)], radiotherapy_end=-30)
    assert half.not_entered == ("The steroid dose at baseline was not entered, so a rise cannot be ruled out.",)
    assert judged([1000, 1000], conditions=on_steroids(0, 0), radiotherapy_end=-30)[0].not_entered == ()


@pytest.mark.parametrize("row", ["PD CR PD", "PR SD PR", "MR SD MR", "CR SD SD", "CR MR MR", "CR PR PR", "SD SD SD"])
def test_the_classes_of_a_mixed_tumour_combine(row):
    first, second, expected = map(ResponseClass, row.split())
    assert combined(first, second) is combined(second, first) is expected


def test_the_mode_says_whether_flair_counts():
    assert classes(judged([1000, 1000], flair=[[1000, 1250]])) == "PD"
    assert classes(judged([1000, 1000], flair=[[1000, 750]])) == "MR?"
    assert classes(judged([1000, 1000], flair=[[1000, 3000]], mode=Mode.ENHANCING)) == "SD"


def test_new_enhancement_in_a_non_enhancing_tumour_is_progression_once_measurable():
    assert classes(judged(others=[[0, (10, 10)]], flair=[[1000, 400]])) == "PD"
    (response,) = judged(others=[[0, (9, 9)]], flair=[[1000, 400]])
    assert classes([response]) == "PR?"
    assert said(response, "new and not measurable")


@pytest.mark.parametrize("method", Method)
def test_a_change_within_the_repeatability_is_said_to_be(method):
    limit = REPEATABILITY[Extent.ENHANCING, method]
    within, beyond = (judged([1000, 1000 * (1 - limit) - more], method=method)[0] for more in (0, 1))
    assert said(within, "repeatability")
    assert not said(beyond, "repeatability")


@pytest.mark.parametrize(
    ("enhancing_ml", "other_ml", "expected"),
    [
        *[(0, 5, "1"), (0, 5.001, "2A"), (0, None, None), (0.001, 0, "2B"), (1, 50, "2B")],
        *[(1.001, 0, "3A"), (5, None, "3A"), (5.001, 0, "3B")],
    ],
)
def test_limits_of_rano_resect(enhancing_ml, other_ml, expected):
    assert resect_class(enhancing_ml, other_ml) == expected


def test_a_resection_is_classed_only_on_an_early_whole_scan():
    before, after = TumourVolumes(20, 10, 50), TumourVolumes(0.5, 1, 30, 25)
    early = assess_resection(after, before, 3)
    assert (early.category, early.removed, early.non_enhancing_ml) == ("2B", 0.975, 31)
    assert assess_resection(after, before, 4).category is None
    assert assess_resection(replace(after, at_least=True), before, 1).category is None
    assert assess_resection(after, None, 1).removed is None
    assert assess_resection(before, before, 1).category == assess_resection(after, None, 1, biopsy=True).category == "4"
