"""Find, open, sign and send through the window, against real servers."""

from dataclasses import replace
from unittest.mock import patch

import pytest
import trustme
from pydicom import dcmread
from PySide6.QtWidgets import QInputDialog

from brats_viewer.export.dicom.kinds import ObjectKind
from brats_viewer.pacs import cache
from brats_viewer.pacs.fetching import fetch_series
from brats_viewer.pacs.search import find_series
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.server_list import add_server, list_servers
from tests.pacs.fixtures import Scans, tiny_series
from tests.pacs.servers import HOST, Relay, https_before, port_of
from tests.patients import make_patient, save
from tests.window.pacs_driver import PacsDriver


@pytest.fixture
def pacs(driver):
    return PacsDriver(driver)


def results_on(server, study_uid, folder):
    """This program's objects there, by their UIDs."""
    fetch_series(server, [each for each in find_series(server, study_uid) if each.number > 9000], folder)
    return {dataset.SOPInstanceUID: dataset for dataset in map(dcmread, folder.glob("*/*"))}


def contents(dataset):
    """Without the value representations, which a change of transfer syntax may leave open."""
    return [(each.tag, each.value) for each in dataset.iterall() if each.VR != "SQ"]


@pytest.mark.parametrize(("archive", "route"), [("orthanc", "get"), ("orthanc", "web"), ("dcmqrscp", "move")])
def test_find_open_sign_and_send(archive, route, request, driver, pacs, tmp_path):
    archive = request.getfixturevalue(archive)
    server, scans = archive.servers[route], Scans(tmp_path / "scans", PatientID=route)
    archive.load(scans.files)

    driver.press_button("Open from the PACS…")  # with no server yet, it asks for one
    pacs.settle()
    pacs.fill_in(server)
    assert pacs.press("Test").endswith("answers, without encryption.")
    assert (pacs.press("Save"), list_servers()) == ("Saved.", [server])
    pacs.press("Close")
    pacs.search(route, name="M Z", patient_id=route, date="2024-03-05")
    needed = pacs.dialog.ticked()
    assert [each.number for each in needed] == ([2, 3, 8, 9] if needed[0].description else [2, 3, 5, 8, 9])
    pacs.open()
    driver.settle()
    study = driver.workspace.case.study
    assert (len(study.scans), len(list(study.folder.iterdir()))) == (4, len(needed))
    driver.workspace.use_label_map(save(tmp_path / "seg.nii.gz", make_patient()[1]))
    driver.settle()

    dialog = pacs.start("pacs_send")
    assert dialog.patient.text() == f"Müller, Zoë · id {route} · born 1965-07-08"
    assert server.address in dialog.address.text() and not dialog.send_button.isEnabled()
    pacs.click(dialog.kinds[ObjectKind.SLICES])
    pacs.click(dialog.preliminary)
    pacs.settle()
    assert pacs.press(f"Send to {route}") == f"{route} has all of it."
    unsigned = results_on(server, scans.uid, tmp_path / "back")
    assert len(unsigned) == 4 and all("PRELIMINARY" in each.SeriesDescription for each in unsigned.values())
    pacs.press("Close")

    driver.activate()
    with patch.object(QInputDialog, "getText", return_value=("Dr Reader", True)):
        driver.keys("Ctrl+Return")
    driver.wait(lambda: driver.workspace.is_locked)
    sent = {}
    for outcome in ("Stored.", "Already there; not sent again."):
        dialog = pacs.start("pacs_send")
        pacs.click(dialog.kinds[ObjectKind.RTSTRUCT])
        pacs.settle()
        assert not dialog.preliminary.isVisible()
        assert dialog.states[ObjectKind.REPORT].text().startswith("Replaces" if outcome == "Stored." else "Sent on")
        pacs.press(f"Send to {route}")
        assert {state.text() for state in dialog.states.values()} == {outcome}
        sent = {each.uid: each.read() for each in dialog.parcel.objects} | sent
        pacs.press("Close")

    back = results_on(server, scans.uid, tmp_path / "back")
    assert back.keys() == unsigned.keys() | sent.keys() and not unsigned.keys() & sent.keys()
    for uid, dataset in sent.items():
        assert contents(back[uid]) == contents(dataset)
    assert not any("PRELIMINARY" in each.SeriesDescription for each in sent.values())
    for earlier in unsigned.values():
        (later,) = [each for each in sent.values() if each.SeriesNumber == earlier.SeriesNumber]
        assert earlier.SeriesInstanceUID in [value for _, value in contents(later)]

    pacs.start("pacs_open")
    pacs.search(route, patient_id=route)
    assert pacs.dialog.ticked() == needed  # none of the results
    pacs.press("Close")


def test_a_prior_is_offered_fetched_and_compared(orthanc, driver, pacs, tmp_path):
    for seed, day in enumerate(("20240305", "20230901")):
        orthanc.load(Scans(tmp_path / day, seed=seed, PatientID="twice", StudyDate=day).files)
    add_server(orthanc.servers["web"])
    pacs.start("pacs_open")
    assert pacs.search("web", patient_id="twice") == "2 studies."
    view = pacs.dialog.studies
    pacs.click(view.viewport(), view.visualRect(view.model().index(0, 0)).center())
    pacs.settle()
    pacs.open()
    driver.wait(lambda: "earlier MRI of this patient, from 2023-09-01" in driver.notices)
    driver.press_button("Compare…")
    pacs.settle()
    pacs.press("Fetch and compare")
    visits = driver.window.visits
    driver.wait(lambda: visits.linker.dialog)
    pacs.click(visits.linker.dialog.confirm)
    driver.wait(lambda: visits.follow_up.patient)
    assert [str(visit.date) for visit in visits.follow_up.patient.visits] == ["2023-09-01", "2024-03-05"]


def test_trouble_gives_a_message_and_leaves_the_window_working(orthanc, scans, driver, pacs, tmp_path):
    get, web = orthanc.servers["get"], orthanc.servers["web"]
    trustme.CA().issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(tmp_path / "stranger.pem")
    half = sum(path.stat().st_size for path in scans.files) // 2
    with (
        https_before(port_of(web), tmp_path / "stranger.pem") as url,
        Relay(get.port, 0, hangs=True) as silent,
        Relay(port_of(web), 0) as empty,
        Relay(get.port, half, orthanc.kill) as dying,
    ):
        add_server(replace(get, name="title", ae_title="WRONG"))
        add_server(Server("certificate", url=url))
        for name, server in (
            ("silent", silent.before(get)),
            ("empty", empty.before(web)),
            ("dying", dying.before(get)),
        ):
            add_server(replace(server, name=name))
        dialog = pacs.start("pacs_open")
        assert "Check that its AE title is WRONG" in pacs.search("title")
        assert "is not trusted" in pacs.search("certificate")
        assert "dropped before it had answered" in pacs.search("empty")
        assert pacs.search("dying", patient_id="nobody") == "No study matches."
        assert "is no date" in pacs.search("dying", date="3/5/24")

        dialog.date.clear()
        dialog.servers.setCurrentText("silent")
        pacs.press("Search", settle=False)
        assert dialog.task.running and pacs.press("Stop") == "Stopped."

        pacs.search("dying", patient_id="H-123")
        try:
            assert "did not arrive whole" in pacs.press("Open")
        finally:
            orthanc.kill()
            orthanc.start()
        assert driver.workspace.case is None
        dying.mend()
        pacs.open()
    study = driver.workspace.case.study
    assert len(study.scans) == 4 and cache.source_of(study.folder).server == "dying"


def test_two_thousand_matches_are_all_listed(orthanc, pacs):
    uids = orthanc.load_many_studies(tiny_series(1, PatientID="many")[0], 2000)
    for route in ("web", "get"):
        add_server(orthanc.servers[route])
    dialog = pacs.start("pacs_open")
    for route in ("web", "get"):
        assert pacs.search(route, patient_id="many") == "2,000 studies."
        assert sorted(study.uid for study, _ in dialog.model.rows) == uids
