"""The question about surgery, and a doubtful outline, as the window shows them."""

from dataclasses import replace

from tests.test_after_surgery import operated


def test_answering_yes_outlines_the_cavity_and_no_ends_the_question(outlined):
    case, panel = outlined.workspace.case, outlined.panel
    case.use(replace(operated(), doubts=("it is too large",)))
    outlined.settle()
    assert "Check this outline closely: it is too large." in outlined.notices
    assert "Was this patient operated on?" in outlined.notices
    assert [box.text() for box in panel.volumes.visible.values()][1:3] == ["Non-enhancing core", "FLAIR change"]
    outlined.press_button("Yes")
    outlined.settle()
    assert panel.patient.postoperative.currentText() == "Post-operative"
    assert panel.volumes.values["Resection cavity"].text() == "2.1 mL"
    assert "operated on" not in outlined.notices

    outlined.workspace.enter(clinical=replace(case.clinical, postoperative=None))
    outlined.settle()
    outlined.press_button("No")
    outlined.settle()
    assert (case.clinical.postoperative, case.mask.volumes.cavity_ml) == (False, 0)
    assert "operated on" not in outlined.notices
