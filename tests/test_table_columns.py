"""A column is read rightly, or named as unused, or stops the run."""

import numpy as np
import pytest

from brats_viewer import Clinical, InputError, analyze
from brats_viewer.cli import main
from brats_viewer.tables.clinical import read_clinical_table
from brats_viewer.tables.columns import NO_CHOICES, ColumnChoices
from brats_viewer.tables.writer import csv_bytes
from brats_viewer.training.survival.recipes import all_patients
from brats_viewer.training.survival.sources import joined_tables
from brats_viewer.workflows.batch.row import result_row
from brats_viewer.workflows.survival_records import record_rows
from tests.survival_data import made_up, read_rows, write_table


def written(folder, text, name="table.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def column(folder, heading, cells, choices=NO_CHOICES):
    ids = [f"P{row}" for row in range(len(cells))]
    text = "\n".join([f"id;{heading}", *(f"{id};{cell}" for id, cell in zip(ids, cells, strict=True))])
    return read_clinical_table(written(folder, text), ids, choices)


@pytest.mark.parametrize(
    ("heading", "cells", "field", "values"),
    [
        ("IDH", ["+", "–", "", "(+)", "IDH1-"], "idh", ["mutant", "wildtype", None, "mutant", "wildtype"]),
        ("IDH", ["mutant", "wildtype", "-"], "idh", ["mutant", "wildtype", None]),
        ("IDH", ["✔️", ""], "idh", ["mutant", None]),
        ("IDH1 mutation", ["yes", "0", "R132H"], "idh", ["mutant", "wildtype", "mutant"]),
        ("IDH wild-type?", ["✓", "✗"], "idh", ["wildtype", "mutant"]),
        ("MGMT promoter", ["+", "-", "?"], "mgmt", ["methylated", "unmethylated", None]),
        ("MGMT", ["-"], "mgmt", ["unmethylated"]),
        ("MGMT unmethylated", ["1", "0"], "mgmt", ["unmethylated", "methylated"]),
        ("Surgery", ["GTR<90%", "GTR ≥ 90 %", "biopsy", "-"], "resection", ["str", "gtr", "biopsy", None]),
        ("GTR_over90percent", ["Y", "N"], "resection", ["gtr", "str"]),
        ("Post-op scan", ["x", ""], "postoperative", [True, None]),
        ("Post-op", ["-", "-"], "postoperative", [None, None]),
        ("Pre-op", ["yes", "no"], "postoperative", [False, True]),
        ("Histology", ["Metastasis", "NA"], "diagnosis", ["Metastasis", ""]),
        ("WHO grade", ["II", "4", "LGG"], "diagnosis", ["Grade 2 tumour", "", "Low-grade glioma"]),
    ],
)
def test_signs_and_headings_keep_their_meaning(tmp_path, heading, cells, field, values):
    assert [getattr(each, field) for each in column(tmp_path, heading, cells).entries.values()] == values


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("MGMT", ["-1"]),
        ("MGMT", ["1%"]),
        ("MGMT", ["+/-"]),
        ("MGMT-", ["yes"]),
        ("MGMT %", ["12"]),
        ("IDH", ["1"]),
        ("IDH", ["R132H negative"]),
        ("IDH by sequencing", ["+"]),
        ("Surgery", ["yes"]),
        ("EOR", ["GTR?"]),
        ("Prior craniotomy", ["yes"]),
        ("Diagnosis", ["2"]),
        ("Befund", ["Metastase", "Glioblastom"]),
        ("Marker", ["wildtype", "mutant"]),
        ("Eingriff", ["Biopsie"]),
        ("Time point", ["baseline", "post-op"]),
        ("", ["lymphoma"]),
    ],
)
def test_what_matters_but_cannot_be_read_stops_the_run_unless_it_is_ignored(tmp_path, heading, cells):
    name = heading or "column 2"
    with pytest.raises(InputError) as refusal:
        column(tmp_path, heading, cells)
    assert f'--ignore-column "{name}"' in str(refusal.value)
    entries, notes = column(tmp_path, heading, cells, ColumnChoices(ignored=[name]))
    assert set(entries.values()) == {Clinical()}
    assert notes == [f"table.csv: columns not used: {name}."]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Sex", "F"), ("Date of surgery", "2024-01-02"), ("Surgeon", "Lee"), ("Source", "TCGA-GBM"), ("OS", "300")],
)
def test_another_column_is_only_named(tmp_path, heading, cell):
    assert column(tmp_path, heading, [cell]) == ({"P0": Clinical()}, [f"table.csv: columns not used: {heading}."])


def test_two_columns_must_agree_and_no_row_goes_unsaid(tmp_path):
    path = written(tmp_path, "id,IDH1,IDH by sequencing\nA,wildtype,IDH2 R172K\n,mutant,\nC,unreadable,")
    with pytest.raises(InputError, match=r"line 2: the columns 'IDH1' .* disagree on IDH"):
        read_clinical_table(path, ["A", "B"])
    entries, notes = read_clinical_table(path, ["A", "B"], ColumnChoices([("idh", "idh by sequencing")]))
    assert entries == {"A": Clinical(idh="mutant")}
    assert notes[1:] == ["Ids in the table that match no folder (2): (none, line 3), C", "Not in the table (1): B"]


def test_options_map_and_recode_columns_for_predict(tmp_path, capsys):
    text = "Nr,Alter,Befund,OP,Sex,ncr_mm3,ed_mm3,et_mm3\nA,60,Metastase,1,F,1,9000,9000\nB,60,GBM,2,M,1,9000,9000"
    words = ["survival", "predict", str(written(tmp_path, text)), "--out", str(tmp_path / "out.csv")]
    words += ["--column", "id=Nr", "--column", "age=Alter", "--column", "resection=OP"]
    words += ["--recode", "OP:1=gtr", "--recode", "OP:2=str"]
    assert main(words) == 2
    assert "'Befund' ('Metastase', 'GBM') may be about the diagnosis" in capsys.readouterr().err
    assert main([*words, "--column", "diagnosis=Befunt"]) == 2
    assert main([*words, "--column", "diagnosis=Befund"]) == 0
    assert "columns not used: Sex." in capsys.readouterr().out
    assert [bool(row["class"]) for row in read_rows(tmp_path / "out.csv")] == [False, True]


@pytest.mark.parametrize(
    ("heading", "dead", "alive"),
    [
        ("os_event", 1, 0),
        ("OS status", "1:DECEASED", "0:LIVING"),
        ("Status", "dead", "alive"),
        ("is_dead", "TRUE", "FALSE"),
        ("alive", 0, 1),
        ("Died", "✓", ""),
    ],
)
def test_the_living_are_not_fitted_as_dead(tmp_path, heading, dead, alive):
    one = written(tmp_path, f"id,days,{heading}\n007,100,{dead}\n008,200,{alive}")
    assert [record.died for record in joined_tables([one], print)] == [True, False]
    days = written(tmp_path, "id,days\n007,100\n008,200\n009,300", "days.csv")
    events = written(tmp_path, f"id,{heading}\n7,{dead}\n8,{alive}", "events.csv")
    assert [record.died for record in joined_tables([days, events], print)] == [True, False, None]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("Censor", "01"), ("event", ["1", "-1"]), ("Last follow-up", "01"), ("Zustand", ["verstorben", "lebt"])],
)
def test_an_unclear_event_stops_training_until_it_is_mapped(tmp_path, heading, cells):
    path = written(tmp_path, f"id,days,{heading}\nA,100,{cells[0]}\nB,200,{cells[1]}")
    with pytest.raises(InputError, match=f"--column .event={heading}"):
        joined_tables([path], print)
    choices = ColumnChoices([("censored", heading)], recoded=[(heading, cells[0], "no"), (heading, cells[1], "yes")])
    assert [record.died for record in joined_tables([path], print, choices=choices)] == [True, False]


def test_training_leaves_out_whom_prediction_would_withhold_also_from_a_saved_table(tmp_path):
    def only(row, value, otherwise=""):
        return np.where(np.arange(40) == row, value, otherwise)

    entries = {"idh": only(0, "+"), "postop": only(1, "yes"), "Histology": only(2, "Lymphoma")}
    entries["volumes_at_least"] = only(5, "True")
    table = write_table(tmp_path / "t.csv", made_up(40), age=only(3, 9, 60), et_mm3=only(4, 0, 9000), **entries)
    saved = "\n".join(
        ",".join("" if cell is None else str(cell) for cell in row)
        for row in record_rows(joined_tables([table], print))
    )
    for path in (table, written(tmp_path, saved)):
        told = []
        assert all_patients(joined_tables([path], print), told.append).ids.tolist() == [f"P{n}" for n in range(6, 40)]
        assert [line[-7:] for line in told] == [f"1 (P{row})." for row in range(6)]


def test_batchs_own_table_is_read_without_a_question(patient, tmp_path):
    results = analyze(patient, mask=patient / "case_seg.nii.gz", age=60)
    row = {"id": "A", "status": "ok", **result_row(results)}
    (tmp_path / "cohort.csv").write_bytes(csv_bytes([row, row.values()]))
    assert main(["survival", "predict", str(tmp_path / "cohort.csv"), "--out", str(tmp_path / "out.csv")]) == 0
    [predicted] = read_rows(tmp_path / "out.csv")
    assert float(predicted["p_alive_12_months"]) == pytest.approx(row["p_alive_12_months"])
    [record] = joined_tables([tmp_path / "cohort.csv", written(tmp_path, "id,days\nA,300")], print)
    assert (record.days, record.died) == (300, True)
    assert not [name for name in record.subject.features if name.startswith(("p_", "survival"))]


def test_features_are_renamed_only_for_tables_that_measure_different_things(tmp_path):
    def names(second):
        paths = [written(tmp_path, "id,f\nA,1\nB,2\nC,3", "a.csv"), written(tmp_path, second, "b.csv")]
        return {name for record in joined_tables(paths, print) for name in record.subject.features}

    assert names("id,f\nC,3\nD,4\nE,5") == {"f"}
    assert names("id,f\nA,7\nB,8\nC,9") == {"a:f", "b:f"}
    with pytest.raises(InputError, match="both have C, and disagree on 'f'"):
        names("id,f\nC,9\nD,4\nE,5")
