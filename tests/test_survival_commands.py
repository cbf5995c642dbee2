"""`brats-viewer survival`, on made-up tables and folders."""

import json
import subprocess
import sys

import numpy as np
import pytest
from joblib.externals.loky import get_reusable_executor

from brats_viewer import InputError, analyze
from brats_viewer.cli import main
from brats_viewer.survival import storage
from brats_viewer.survival.library import load_model, shipped_file
from brats_viewer.training.survival.sources import joined_tables
from tests.patients import pdf_pages, write_patient
from tests.survival_data import made_up, read_rows, write_table

HEADER = "id,age,resection,ncr_mm3,ed_mm3,et_mm3"


def survival(*words):
    return main(["survival", *map(str, words)])


def predicted(folder, text, *options):
    (folder / "in.csv").write_text(text)
    assert survival("predict", folder / "in.csv", "--out", folder / "out.csv", *options) == 0
    return read_rows(folder / "out.csv")


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "table.csv", made_up(censored=0.1), cohort=np.repeat(["north", "south"], 60))


def test_predict_agrees_with_analyze(patient, tmp_path):
    results = analyze(patient, mask=patient / "case_seg.nii.gz", age=71, resection="str", mgmt="methylated")
    volumes = [round(1000 * getattr(results.volumes, f"{name}_ml")) for name in ("necrosis", "oedema", "enhancing")]
    [row] = predicted(tmp_path, f"{HEADER},MGMT\nA,71,STR,{','.join(map(str, volumes))},Methylated")
    assert (row["class"], int(row["median_days"])) == (results.survival.survival_class, results.survival.median_days)
    assert {name: float(row[f"p_{name}"]) for name in ("short", "mid", "long")} == pytest.approx(
        results.survival.probabilities
    )


def test_predict_keeps_every_row_and_says_why_one_is_withheld(tmp_path):
    text = f"{HEADER},idh\n=A,60,,1,9000,9000\nB,,GTR,1,9000,9000\nC,60,GTR,,,\nD,60,GTR,1,9000,9000,mutant"
    rows = predicted(tmp_path, text)
    assert [(row["id"], bool(row["class"])) for row in rows] == [
        ("'=A", True),
        ("B", False),
        ("C", False),
        ("D", False),
    ]
    assert all(word in row["note"] for row, word in zip(rows[1:], ("No age", "volumes", "IDH"), strict=True))
    assert predicted(tmp_path, text.replace(",", ";")) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,age\nA,60", "no column 'et_mm3'"),
        (HEADER, "0 patients"),
        (f"{HEADER}\nA,600,GTR,1,1,1", "line 2: An age of 600"),
        (f"{HEADER}\nA,60,some,1,1,1", "line 2, column 'resection'"),
        (f"{HEADER}\nA,60,GTR,1,-1,1", "negative"),
    ],
)
def test_predict_refuses_a_bad_table(tmp_path, capsys, text, message):
    (tmp_path / "in.csv").write_text(text)
    assert survival("predict", tmp_path / "in.csv", "--out", tmp_path / "out.csv") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()


def test_predict_replaces_no_other_file(table, tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    before = table.read_bytes()
    assert survival("predict", table, "--out", tmp_path / "notes.csv") == 2
    assert survival("predict", table, "--out", table, "--overwrite") == 2
    assert ((tmp_path / "notes.csv").read_text(), table.read_bytes()) == ("mine", before)


def test_predictions_with_the_first_columns_are_replaced(table, tmp_path):
    first = "id,class,median_days,p_short,p_mid,p_long,lower_quartile_days,upper_quartile_days,model,note"
    (tmp_path / "out.csv").write_text(f"{first}\n", newline="")
    assert survival("predict", table, "--out", tmp_path / "out.csv") == 0
    assert (tmp_path / "out.csv").read_text().startswith(f"{first},class_probability,")


def test_predict_needs_neither_scikit_learn_nor_torch(table, tmp_path):
    code = "import sys; from brats_viewer.cli import main; main(sys.argv[1:])"
    code += "; assert not {'sklearn', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code, "survival", "predict", table, "--out", tmp_path / "o.csv"], check=True)


@pytest.mark.parametrize(
    "text",
    [
        "BraTS19ID,Age,Survival,ResectionStatus\nA,60.5,289,GTR\nB,61,ALIVE (361 days later),NA\nC,NA,NA,NA",
        "Brats20ID,Age,Survival_days,Extent_of_Resection\nA,60.5,289,GTR\nB,61,ALIVE (361 days later),NA\nC,,,",
        "ID;Age;OS;Vital status\nA;60,5;289;Deceased\nB;61;361;Alive\nC;;;",
        "id,age,days,censored\nA,60.5,289,0\nB,61,361,1\nC,50,100,",
    ],
)
def test_survival_files_of_any_year_and_censoring(tmp_path, text):
    (tmp_path / "survival.csv").write_text(text)
    first, second, third = joined_tables([tmp_path / "survival.csv"], print)
    assert (first.days, first.died, second.days, second.died, third.died) == (289, True, 361, False, None)
    assert not first.subject.features


def test_evaluate_reports_both_protocols_beside_age_alone(table, tmp_path, capsys):
    assert (
        survival("evaluate", table, "--method", "svc,linear", "--repeats", 2, "--jobs", 1, "--out", tmp_path / "e") == 0
    )
    results = json.loads((tmp_path / "e" / "evaluation.json").read_text())["results"]
    assert [result["method"] for result in results] == ["age", "svc", "linear"] * 2
    assert [list(result["cohorts"]) for result in results[::3]] == [[], ["north", "south"]]
    assert results[1]["gain_over_age"]["concordance"]["low"] > 0
    assert len(read_rows(tmp_path / "e" / "predictions.csv")) == 6 * 120
    assert len(list((tmp_path / "e").glob("*.png"))) == 3
    assert "ptimistic" not in capsys.readouterr().out
    assert survival("evaluate", table, "--out", tmp_path / "e") == 2

    assert (
        survival("evaluate", table, "--method", "svc", "--select-first", "--keep", 3, "--repeats", 1, "--jobs", 1) == 0
    )
    assert "SVC (optimistic)" in capsys.readouterr().out


def test_shuffling_removes_what_there_was_to_learn_and_processes_change_nothing(table, capsys):
    def concordance(*options):
        assert survival("evaluate", table, "--features", "age,signal", "--repeats", 1, *options) == 0
        return float(
            next(line for line in capsys.readouterr().out.splitlines() if "Cox" in line and "±" in line).split()[-3]
        )

    assert concordance("--shuffle") == pytest.approx(0.5, abs=0.08)
    assert concordance() == concordance("--jobs", 2) > 0.85
    get_reusable_executor().shutdown()


def test_the_outcome_is_never_a_feature(tmp_path, capsys):
    patients = made_up()
    table = write_table(
        tmp_path / "t.csv", patients, Survival=patients.days, OS_months=patients.days / 30, t=patients.days / 7
    )
    assert survival("train", table, "--method", "linear", "--repeats", 1, "--jobs", 1) == 0
    assert set(load_model("my-linear").predictor.inputs) == {*patients.names, "et_mm3", "ncr_mm3", "ed_mm3"}
    assert "'t' is not used" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"id": ["A"] * 120}, [], "A twice"),
        ({"days": np.arange(120) % 30}, [], "looks like months"),
        ({"event": [1] * 5 + [0] * 115}, [], "Too few patients"),
        ({"days": np.arange(120) + 100}, [], "class 'mid'"),
        ({}, ["--method", "cnn1"], "need scans"),
        ({}, ["--method", "svc", "--features", "suter-30"], "lack the feature"),
        ({}, ["--name", "../elsewhere"], "name has up to"),
        ({}, ["--name", "Default"], "ships"),
    ],
)
def test_training_refuses_what_it_cannot_learn_from(tmp_path, capsys, columns, options, message):
    assert survival("train", write_table(tmp_path / "t.csv", made_up(), **columns), *options) == 2
    assert message in capsys.readouterr().err


def test_a_model_from_a_full_cohort_is_no_demonstration_and_is_reported(table, patient, tmp_path, capsys):
    options = ("--method", "svc-ensemble", "--features", "age,et_mm3", "--repeats", 1, "--jobs", 1, "--name", "ours")
    assert survival("train", table, *options) == 0
    assert survival("train", table, *options) == 2
    assert survival("list") == 0
    assert "ours\n  SVC ensemble, fitted to 120 patients. A rough guide: at other hospitals" in capsys.readouterr().out
    assert load_model("ours").card.definitions["et_mm3"].unit == "mm³"
    results = analyze(patient, tmp_path / "out", mask=patient / "case_seg.nii.gz", age=80, survival_model="ours")
    assert (results.survival.median_days, results.survival.demonstration) == (147, False)
    assert "Model “ours”" in " ".join(pdf_pages(tmp_path / "out" / "report.pdf"))
    assert results.survival.class_probability == max(results.survival.probabilities.values())
    assert predicted(tmp_path, f"{HEADER}\nA,80,,1,9000,400", "--survival-model", "ours")[0]["median_days"] == "147"


def test_a_damaged_or_later_model_is_refused(tmp_path, monkeypatch):
    content = shipped_file("default").read_bytes()
    for number, damaged in enumerate((b"", content[:-9], content.replace(b"baseline_hazard", b"baseline_hazarb"))):
        (tmp_path / f"{number}.safetensors").write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            load_model(str(tmp_path / f"{number}.safetensors"))
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="later release"):
        storage.read_model(shipped_file("default"), "")


def test_a_cohort_folder_trains_a_cnn_and_gives_a_table_for_the_papers(tmp_path, monkeypatch, capsys):
    from brats_viewer.training.survival.methods import cnn

    monkeypatch.setattr(cnn, "EPOCHS", 1)
    cohort, lines = tmp_path / "cohort", ["BraTS18ID,Age,Survival,ResectionStatus", "Brats18_X_99_1,50,100,NA"]
    for number in range(18):
        name = f"Brats18_X_{number}_1"
        patient = write_patient(cohort / "HGG" / name, seed=number, stem=name)
        lines.append(f"{name},{80 - 2 * number},{150 + 25 * number},GTR")
    (cohort / "survival_data.csv").write_text("\n".join(lines))
    options = ("--jobs", 1, "--repeats", 1)
    assert survival("train", cohort, "--method", "cnn2-age-rs", "--save-table", tmp_path / "t.csv", *options) == 0
    assert "for want of a folder: 1" in capsys.readouterr().err
    assert survival("train", cohort, "--out", next(patient.glob("*_t2.nii.gz")), "--overwrite") == 2
    results = analyze(patient, mask=next(patient.glob("*_seg.nii.gz")), age=60, survival_model="my-cnn2-age-rs")
    assert results.survival.demonstration
    row, name = read_rows(tmp_path / "t.csv")[-1], "ed_t2_log-sigma-1-0-mm-3D_glcm_ClusterShade"
    assert float(row[name]) == pytest.approx(results.features[name])

    assert survival("evaluate", tmp_path / "t.csv", "--paper", "islam", *options) == 0
    assert capsys.readouterr().out.count("in the paper") == 10
    assert survival("evaluate", tmp_path / "t.csv", "--paper", "suter", "--select", "univariate", *options) == 0
    assert capsys.readouterr().out.count("in the paper") == 8
