"""Whether a scan is post-operative: yes, no, or not said."""

import pytest

from brats_viewer import Clinical, load_study, stored_case
from brats_viewer.store.journal import Journal
from brats_viewer.tables.clinical import read_clinical_table


@pytest.mark.parametrize(("cell", "used"), [("no", False), ("", True), ("yes", True)])
def test_a_table_overrides_a_stored_tick_unless_it_is_silent(tmp_path, cell, used):
    (tmp_path / "table.csv").write_text(f"id,postoperative\na,{cell}\n")
    given = read_clinical_table(tmp_path / "table.csv", ["a"]).entries["a"]
    assert Clinical(postoperative=True).amended(given).postoperative is used


@pytest.mark.parametrize("said", [None, False, True])
def test_all_three_answers_are_stored(patient, said):
    journal = Journal(load_study(patient))
    journal.begin()
    journal.case.clinical = Clinical(age_years=60, postoperative=said)
    journal.close()
    assert stored_case(journal.case.study).clinical.postoperative is said
