"""Against Orthanc and DCMTK's dcmqrscp."""

import io
import logging
import time
from base64 import b64encode
from dataclasses import replace

import pytest
import trustme
from pydicom import dcmread
from pydicom.uid import RLELossless

from brats_viewer import fetch_study, load_study
from brats_viewer.cli import main
from brats_viewer.core.errors import Cancelled
from brats_viewer.pacs.errors import PacsError
from brats_viewer.pacs.fetching import NotAllFetched, fetch_series
from brats_viewer.pacs.outgoing import objects_in
from brats_viewer.pacs.search import Query, echo, find_series, find_studies, find_study
from brats_viewer.pacs.sending import send
from brats_viewer.pacs.sent_log import all_sent
from brats_viewer.pacs.server import OWN_AE_TITLE
from brats_viewer.pacs.server_list import add_server
from brats_viewer.workflows.from_pacs import examination_of, priors_on_server
from tests.dicom_files import PROTOCOL, write_series
from tests.pacs.fixtures import Scans, datasets_in, tiny_series
from tests.pacs.servers import HOST, Orthanc, Relay, free_ports, https_before, is_listening, port_of
from tests.patients import make_patient, save

ROUTES = [("orthanc", "get"), ("orthanc", "move"), ("orthanc", "web"), ("dcmqrscp", "get"), ("dcmqrscp", "move")]


@pytest.mark.parametrize(("archive", "route"), ROUTES)
def test_the_commands_find_fetch_and_send(archive, route, request, scans, tmp_path, capsys, caplog):
    server = request.getfixturevalue(archive).servers[route]
    caplog.set_level(logging.DEBUG)
    dimse = ["--host", server.host, "--port", server.port, "--ae-title", server.ae_title]

    def pacs(*words):
        assert main(["pacs", *map(str, words)]) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    pacs("add", "archive", *(["--url", server.url] if server.url else [*dimse, "--move-port", server.move_port]))
    assert pacs("test", "Archive").endswith("answers, without encryption.\n")
    found = pacs("find", "archive", "--name", "Müller, Zoë", "--date", "2024-03-01..", "--accession", "A-77")
    assert all(part in found for part in ("Müller, Zoë", "H-123", "2024-03-05", scans.uid))
    for stranger in (["--patient-id", "nobody"], ["--name", "Möller"]):
        assert pacs("find", "archive", *stranger) == "No study matches.\n"
    pacs("get", "archive", scans.uid, "--out", tmp_path / "all")
    fetched = list((tmp_path / "all").glob("*/*"))
    assert datasets_in(fetched) == datasets_in(scans.files)
    assert not (server.move_port and is_listening(server.move_port))

    written = [path.stat().st_mtime_ns for path in fetched]
    pacs("get", "archive", scans.uid, "--out", tmp_path / "all")
    assert [path.stat().st_mtime_ns for path in fetched] == written

    new = tiny_series(PatientName="Doe^Jan")
    paths = write_series(tmp_path / "new", new)
    told = pacs("send", "archive", tmp_path / "new")
    assert told.index(server.address) < told.index("Doe, Jan · id other") < told.index("Stored.")
    assert "Already there" in pacs("send", "archive", *paths)
    assert [sent.failure for sent in all_sent()] == [""] * 3
    assert "ax se" in pacs("sent")
    pacs("get", "archive", new[0].StudyInstanceUID, "--out", tmp_path / "back")
    assert datasets_in((tmp_path / "back").glob("*/*")) == datasets_in(paths)
    assert not any(word in caplog.text for word in ("ller", "H-123", "Doe"))


def test_exported_results_go_only_as_preliminary_and_once_and_their_study_still_opens(orthanc, tmp_path, capsys):
    scans = Scans(tmp_path / "scans", PatientID="exported", AccessionNumber="")
    orthanc.load(scans.files)
    add_server(orthanc.servers["web"])
    mask, before = save(tmp_path / "seg.nii.gz", make_patient()[1]), orthanc.count()
    for out in (str(tmp_path / "first"), str(tmp_path / "second")):
        assert main(["analyze", str(scans.folder), "--mask", str(mask), "--out", out]) == 0
        assert main(["pacs", "send", "web", out]) == 2
        assert "not signed off" in capsys.readouterr().err
        assert main(["pacs", "send", "web", out, "--preliminary"]) == 0
        assert orthanc.count() == before + len(objects_in([tmp_path / "first"]))
    assert main(["pacs", "get", "web", scans.uid, "--out", str(tmp_path / "back")]) == 0
    assert load_study(tmp_path / "back").fingerprint == load_study(scans.folder).fingerprint


def test_only_the_needed_series_are_opened_and_give_the_folders_study(orthanc, scans, home):
    add_server(orthanc.servers["web"])
    folder = fetch_study("web", scans.uid)
    assert len(list(folder.glob("*/*"))) == len(scans.files) - len(scans.series["dwi"])
    assert load_study(folder).fingerprint == load_study(scans.folder).fingerprint
    assert (home / "pacs").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("route", ["get", "move", "web"])
def test_compressed_images_arrive_as_they_are_stored(orthanc, route, tmp_path):
    datasets = tiny_series()
    for dataset in datasets:
        dataset.compress(RLELossless, generate_instance_uid=False)
    paths, server = write_series(tmp_path / "in", datasets), orthanc.servers[route]
    assert not send(server, objects_in(paths)).failures
    fetch_series(server, find_series(server, datasets[0].StudyInstanceUID), tmp_path / "out")
    assert datasets_in((tmp_path / "out").glob("*/*")) == datasets_in(paths)


def test_an_examination_split_among_studies_opens_whole_and_priors_are_the_same_persons(orthanc, tmp_path):
    person = {"PatientID": "split", "PatientBirthDate": "19500101"}
    parts = [tiny_series(1, name, **person)[0] for name in PROTOCOL]
    prior = tiny_series(1, **person, StudyDate="20230101")[0]
    others = [
        tiny_series(1, **person | differences)[0]
        for differences in (
            {"StudyDate": "20250101"},
            {"StudyDate": "20220101", "Modality": "CT"},
            {"StudyDate": "20210101", "PatientBirthDate": "19990101"},
            {"StudyDate": "20200101", "PatientName": "Another^One"},
        )
    ]
    orthanc.load(write_series(tmp_path, [*parts, prior, *others]))
    for server in (orthanc.servers["get"], orthanc.servers["web"]):
        study = find_study(server, parts[2].StudyInstanceUID)
        assert {each.uid for each in examination_of(server, study).needed} == {p.SeriesInstanceUID for p in parts}
        assert [each.uid for each in priors_on_server(server, study)] == [prior.StudyInstanceUID]


@pytest.mark.parametrize("route", ["get", "web"])
def test_a_server_killed_halfway_leaves_no_part_of_a_series_and_fetching_resumes(orthanc, scans, route, tmp_path):
    series = find_series(orthanc.servers[route], scans.uid)
    whole = sum(path.stat().st_size for path in scans.files)
    with Relay(port_of(orthanc.servers[route]), whole * 0.6, orthanc.kill) as relay:
        server = relay.before(orthanc.servers[route])
        try:
            with pytest.raises(NotAllFetched, match=r"(?s)did not arrive whole.*dropped") as failure:
                fetch_series(server, series, tmp_path)
        finally:
            orthanc.kill()
            orthanc.start()
        arrived = sorted(len(list(folder.iterdir())) for folder in tmp_path.iterdir())
        assert arrived == sorted(each.instances for each in series if each not in failure.value.failures)
        relay.mend()
        fetch_series(server, series, tmp_path)
    assert len(list(tmp_path.glob("*/*"))) == len(scans.files)


@pytest.mark.parametrize("route", ["get", "web"])
def test_sending_that_is_cut_off_is_reported_by_object_and_resumes_without_duplicates(orthanc, route, tmp_path):
    objects, before = objects_in(write_series(tmp_path, tiny_series(12))), orthanc.count()
    with Relay(port_of(orthanc.servers[route]), 1000 if route == "get" else 4000) as relay:
        server = relay.before(orthanc.servers[route])
        first = send(server, objects)
        assert first.stored and first.failures and len(first.stored) + len(first.failures) == 12
        assert f"{len(first.failures)} of 12 NOT stored" in first.lines()[0]
        relay.mend()
        second = send(server, objects)
        assert (second.there, second.stored) == (first.stored, set(first.failures))
        assert orthanc.count() == before + 12

        (instance,) = orthanc.rest("POST", "/tools/lookup", objects[0].uid)
        orthanc.rest("DELETE", instance["Path"])
        assert send(server, objects).stored == {objects[0]}


@pytest.mark.parametrize("route", ["get", "web"])
def test_a_server_that_falls_silent_times_out_and_can_be_cancelled_before(orthanc, scans, route, tmp_path):
    series = find_series(orthanc.servers[route], scans.uid)[:1]

    def cancel_soon(stage, fraction):
        if time.monotonic() > began + 0.5:
            raise Cancelled

    with Relay(port_of(orthanc.servers[route]), 50_000, hangs=True) as relay:
        server, began = relay.before(orthanc.servers[route]), time.monotonic()
        with pytest.raises(Cancelled):
            fetch_series(server, series, tmp_path, cancel_soon)
        assert time.monotonic() - began < server.timeout_s / 3
        with pytest.raises(PacsError, match="timed out"):
            echo(replace(server, timeout_s=0.3))
    with (
        Relay(port_of(orthanc.servers[route]), 50_000, hangs=True) as relay,
        pytest.raises(PacsError, match="timed out"),
    ):
        fetch_series(replace(relay.before(orthanc.servers[route]), timeout_s=1), series, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("archive", ["orthanc", "dcmqrscp"])
def test_wrong_ae_titles_are_named(archive, request, scans, tmp_path):
    servers = request.getfixturevalue(archive).servers
    with pytest.raises(PacsError, match=r"rejected the connection.*its AE title is WRONG"):
        echo(replace(servers["get"], ae_title="WRONG"))
    with pytest.raises(PacsError, match="STRANGER"):
        find_studies(replace(servers["get"], own_ae_title="STRANGER"), Query())
    with pytest.raises(PacsError, match=f"{OWN_AE_TITLE}.*port"):
        wrong_port = replace(servers["move"], move_port=free_ports(1)[0])
        fetch_series(wrong_port, find_series(wrong_port, scans.uid)[:1], tmp_path)


@pytest.mark.usefixtures("needs_orthanc")
def test_tls_verifies_both_protocols_and_the_password_stays_in_the_keyring(
    tmp_path, home, secrets, monkeypatch, caplog, capsys
):
    authority, files = trustme.CA(), {name: str(tmp_path / f"{name}.pem") for name in ("ca", "other", "own")}
    authority.cert_pem.write_to_path(files["ca"])
    trustme.CA().cert_pem.write_to_path(files["other"])
    authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(files["own"])
    (move_port,) = free_ports(1)
    settings = {"DicomTlsEnabled": True}
    settings |= {"DicomTlsCertificate": files["own"], "DicomTlsPrivateKey": files["own"]}
    settings |= {"DicomTlsTrustedCertificates": files["ca"], "AuthenticationEnabled": True}
    settings |= {"RegisteredUsers": {"reader": "sésame-42"}}
    viewer = {"AET": OWN_AE_TITLE, "Host": HOST, "Port": move_port, "UseDicomTls": True}
    orthanc = Orthanc(tmp_path / "orthanc", DicomModalities={"viewer": viewer}, **settings)
    caplog.set_level(logging.DEBUG)
    with orthanc, https_before(port_of(orthanc.servers["web"]), files["own"]) as url:
        monkeypatch.setattr("sys.stdin", io.StringIO("sésame-42\n"))
        assert main(["pacs", "add", "web", "--url", url, "--user", "reader", "--ca-file", files["ca"]]) == 0
        assert list(secrets.values()) == ["sésame-42"]
        web = replace(orthanc.servers["web"], url=url, login="password", user="reader", ca_file=files["ca"])
        get = replace(orthanc.servers["get"], tls=True, ca_file=files["ca"], certificate_file=files["own"])
        for index, server in enumerate((web, get, replace(get, move_port=move_port))):
            paths = write_series(tmp_path / f"in{index}", tiny_series())
            assert not send(server, objects_in(paths)).failures
            fetch_series(server, find_series(server, dcmread(paths[0]).StudyInstanceUID), tmp_path / f"out{index}")
            assert datasets_in((tmp_path / f"out{index}").glob("*/*")) == datasets_in(paths)
        misnamed = replace(web, url=url.replace(HOST, "localhost")), replace(get, host="localhost")
        untrusted = [replace(server, ca_file=ca_file) for server in (web, get) for ca_file in ("", files["other"])]
        for server in (*misnamed, *untrusted):
            with pytest.raises(PacsError, match=r"certificate of .* is not trusted"):
                echo(server, "sésame-42")
        with pytest.raises(PacsError, match="does not accept the password"):
            echo(web, "wrong")
        with pytest.raises(PacsError, match="TLS"):
            echo(orthanc.servers["get"])
    written = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    for text in (*written, caplog.text.encode(), "".join(capsys.readouterr()).encode()):
        assert b"same-42" not in text and b64encode("reader:sésame-42".encode()) not in text
