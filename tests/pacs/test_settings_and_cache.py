import json
import subprocess
import sys

import keyring
import pytest
from keyring.backends import fail

from brats_viewer import InputError, fetch_study, load_study
from brats_viewer.case.results import compute_results
from brats_viewer.cli import main
from brats_viewer.intake.label_maps.loading import load_label_map
from brats_viewer.pacs import cache
from brats_viewer.pacs.search import Query
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.server_list import add_server, find_server, list_servers, remove_server
from brats_viewer.store.catalogue import stored_cases
from brats_viewer.store.journal import Journal
from brats_viewer.workflows.from_pacs import trim_cache
from brats_viewer.workflows.opening import load_stored_study
from tests.dicom_files import write_series
from tests.pacs.fixtures import tiny_series
from tests.pacs.servers import HOST, free_ports
from tests.patients import make_patient, save

DIMSE = ["--host", "pacs.example.org", "--port", "104", "--ae-title", "ARCHIVE"]
URL = "https://pacs.example.org/dicom-web"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (DIMSE[:4], "an AE title"),
        ([*DIMSE, "--url", URL], "not both"),
        ([*DIMSE, "--port", "70000"], "from 1 to 65535"),
        ([*DIMSE, "--ae-title", "X" * 17], "no AE title"),
        ([*DIMSE, "--host", "pacs:104"], "name or address alone"),
        ([*DIMSE, "--tls", "--ca-file", "missing.pem"], "does not exist"),
        ([*DIMSE, "--tls", "--move-port", "11112"], "certificate of its own"),
        ([*DIMSE, "--timeout", "nan"], "time-out"),
        (["--url", "pacs.example.org/dicom-web"], "has to look like"),
        (["--url", "https://me:hunter2@pacs.example.org"], "no user, password"),
        (["--url", "http://pacs.example.org", "--user", "me"], "anyone on the network"),
    ],
)
def test_settings_that_cannot_work_are_refused(words, message, capsys):
    assert main(["pacs", "add", "archive", *words]) == 2
    told = capsys.readouterr().err
    assert message in told and "hunter2" not in told
    assert not list_servers()


def test_a_secret_follows_its_server_and_no_other(secrets):
    add_server(Server("a", url=URL, login="token"), "abc")
    add_server(Server("b", url=URL, login="token", timeout_s=5), replacing="a")
    assert (find_server("B").timeout_s, list(secrets.values())) == (5, ["abc"])
    with pytest.raises(InputError, match="keyring has no token"):
        add_server(Server("b", url="https://other.example.org", login="token"), replacing="b")
    with pytest.raises(InputError, match="already"):
        add_server(Server("b", url=URL))
    remove_server("b")
    assert not secrets and not list_servers()


def test_without_a_keyring_no_secret_is_kept(monkeypatch):
    monkeypatch.setattr(keyring, "get_keyring", fail.Keyring)
    with pytest.raises(InputError, match="has no keyring"):
        add_server(Server("a", url=URL, login="token"), "abc")
    assert not list_servers()


@pytest.mark.parametrize(("content", "message"), [('{"format_version": 2}', "newer release"), ("{", "damaged")])
@pytest.mark.parametrize(
    ("name", "words"),
    [("servers", ["add", "a", *DIMSE]), ("cache/index", ["cache", "--limit=1"]), ("sent/1", ["sent"])],
)
def test_a_newer_or_damaged_file_is_refused_and_kept(name, words, content, message, home, capsys):
    path = home / "pacs" / f"{name}.json"
    path.parent.mkdir(parents=True)
    path.write_text(content)
    assert main(["pacs", *words]) == 2
    assert message in capsys.readouterr().err
    assert path.read_text() == content


@pytest.mark.parametrize(
    ("typed", "asked"),
    [
        ("2024-03-05", "20240305"),
        (" 20240305 ", "20240305"),
        ("2024-01-01 .. 2024-06-30", "20240101-20240630"),
        ("20240101-", "20240101-"),
        ("..2024-06-30", "-20240630"),
        *((ambiguous, None) for ambiguous in ("05.03.2024", "3/5/24", "2024-02-30", "2025-01-01..2024-01-01", "..")),
    ],
)
def test_dates_as_they_are_typed(typed, asked):
    if asked:
        assert Query(date=typed).match() == {"StudyDate": asked}
    else:
        with pytest.raises(InputError):
            Query(date=typed).match()


def test_unsigned_and_damaged_files_are_not_sent(tmp_path, capsys):
    add_server(Server("closed", HOST, free_ports(1)[0], "CLOSED"))
    unsigned = write_series(tmp_path / "a", tiny_series(1, Manufacturer="BraTS Viewer", PreliminaryFlag="PRELIMINARY"))
    (cut,) = write_series(tmp_path / "b", tiny_series(1))
    cut.write_bytes(cut.read_bytes()[:-9])
    (tmp_path / "notes.txt").write_text("no DICOM")
    for words, message in (
        (unsigned, "not signed off"),
        ([*unsigned, "--preliminary"], "cannot be reached"),
        ([cut], "cut off"),
        ([tmp_path / "notes.txt"], "is no DICOM object"),
    ):
        assert main(["pacs", "send", "closed", *map(str, words)]) == 2
        assert message in capsys.readouterr().err


def test_the_cache_keeps_what_is_unsigned_or_open_and_a_signed_case_fetches_again(
    orthanc, scans, tmp_path, monkeypatch
):
    add_server(orthanc.servers["web"])
    cache.set_limit(0)
    folder = fetch_study("web", scans.uid)
    assert folder.exists()  # it has no case yet

    monkeypatch.setattr(cache, "FRESH_S", 0)
    study = load_study(folder)
    labels = load_label_map(save(tmp_path / "seg.nii.gz", make_patient()[1]), study)
    journal = Journal(study)
    journal.begin()
    journal.case.use(labels)
    journal.close()
    assert trim_cache() > 0 and folder.exists()

    journal = Journal(study)
    journal.begin()
    journal.case.sign("Reader", compute_results(journal.case.snapshot()))
    assert trim_cache() > 0 and folder.exists()
    journal.close()
    assert trim_cache() == 0 and not folder.exists()

    assert load_stored_study(stored_cases()[0]).fingerprint == study.fingerprint


def test_the_study_used_longest_ago_goes_first(orthanc, tmp_path, monkeypatch):
    add_server(orthanc.servers["web"])
    studies = [tiny_series(PatientID=f"cache-{number}") for number in range(3)]
    orthanc.load(write_series(tmp_path, [dataset for study in studies for dataset in study]))
    folders = [fetch_study("web", studies[index][0].StudyInstanceUID) for index in (0, 1, 2, 0)]
    monkeypatch.setattr(cache, "FRESH_S", 0)
    cache.set_limit(cache.used_gb() * 0.8)
    trim_cache()
    assert [folder.exists() for folder in folders[:3]] == [True, False, True]


def test_no_network_library_is_imported_before_it_is_needed():
    code = (
        "import json, sys, brats_viewer.ui.pacs.menu, brats_viewer.workflows.analysis, brats_viewer.cli as cli;"
        f"cli.main(['pacs', 'add', 'a', '--url', '{URL}']); print(json.dumps(list(sys.modules)))"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {"pynetdicom", "dicomweb_client", "requests", "keyring"} & set(json.loads(output.splitlines()[-1]))
