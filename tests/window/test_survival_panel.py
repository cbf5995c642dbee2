from unittest.mock import patch

from PySide6.QtWidgets import QFileDialog

from brats_viewer.cli import main
from brats_viewer.survival.library import user_file
from brats_viewer.text.survival import CLASS_TITLES
from tests.patients import pdf_pages
from tests.survival_data import made_up, write_table


def choose(driver, box, title):
    box.showPopup()
    box.hidePopup()
    index = box.findText(title)
    assert index >= 0
    box.setCurrentIndex(index)
    box.activated.emit(index)
    driver.activate()
    driver.settle()


def test_markers_move_or_withhold_it_and_hiding_outlasts_the_window(outlined, open_window, patient, tmp_path):
    form, section = outlined.panel.patient, outlined.panel.survival
    outlined.type_into(form.age, "80")
    choose(outlined, form.idh, "Mutant")
    assert "IDH-mutant" in section.detail.text()
    assert not section.chart.isVisible()
    choose(outlined, form.idh, "Wild-type")
    choose(outlined, form.mgmt, "Unmethylated")
    assert section.premise.text() == "If this is a newly diagnosed glioblastoma:"
    choose(outlined, form.diagnosis, "Glioblastoma")
    estimate = outlined.workspace.results.latest.survival
    assert section.premise.text() == "For a newly diagnosed glioblastoma:"
    assert section.headline.text().startswith(f"{estimate.alive[12]:.0%} alive at 12 months")
    assert f"short (under 10 months), at {section.percentages['short'].text()}" in section.likeliest.text()
    assert "age 80" in section.drivers.text()
    assert "unmethylated MGMT" in section.drivers.text()
    assert "age alone" in section.caveats.text()
    pixels = outlined.pixels(section.chart)
    assert (pixels[..., 2] - pixels[..., 0] > 100).any(axis=0).mean() > 0.7

    section.chooser.hidden.click()
    outlined.flush()
    assert not section.detail.isVisible()
    assert "urvival" not in " ".join(pdf_pages(outlined.export("Ctrl+E", tmp_path / "report.pdf")))
    outlined.close()
    again = open_window()
    again.open(patient)
    assert again.panel.survival.chooser.hidden.isChecked()
    assert again.panel.patient.mgmt.currentText() == "Unmethylated"


def test_the_users_models_can_be_chosen(outlined, tmp_path):
    section = outlined.panel.survival
    outlined.type_into(outlined.panel.patient.age, "60")
    assert main(["survival", "train", str(write_table(tmp_path / "t.csv", made_up(60))), "--repeats", "1"]) == 0
    choose(outlined, section.chooser.models, "my-cox")
    assert "60 patients: only a demonstration" in section.demonstration.text()
    assert "Median" in section.detail.text()
    report = " ".join(" ".join(pdf_pages(outlined.export("Ctrl+E", tmp_path / "report.pdf"))).split())
    assert "Withheld. The chosen model only demonstrates a method" in report
    assert not any(title in report for title in CLASS_TITLES.values())

    with patch.object(QFileDialog, "getOpenFileName", return_value=(str(tmp_path / "t.csv"), "")):
        choose(outlined, section.chooser.models, "From a file…")
    assert "not a survival model" in outlined.notices
    assert section.chooser.models.currentText() == "my-cox"

    user_file("my-cox").unlink()
    outlined.type_into(outlined.panel.patient.age, "61")
    outlined.settle()
    assert "missing or damaged" in section.detail.text()
