"""Stand-ins on the loopback address, for what real servers do not do on demand."""

import json
import socket
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from urllib.parse import parse_qs, urlsplit

import pytest
from pydicom import Dataset, config
from pydicom.uid import EncapsulatedPDFStorage, ExplicitVRLittleEndian, MRImageStorage
from pynetdicom import AE, evt
from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.sop_class import StudyRootQueryRetrieveInformationModelFind as FIND
from pynetdicom.sop_class import StudyRootQueryRetrieveInformationModelGet as GET
from pynetdicom.sop_class import StudyRootQueryRetrieveInformationModelMove as MOVE

from brats_viewer.cli import main
from brats_viewer.pacs.errors import PacsError
from brats_viewer.pacs.fetching import NotAllFetched, fetch_series
from brats_viewer.pacs.outgoing import Outgoing
from brats_viewer.pacs.search import Query, RemoteSeries, echo, find_studies
from brats_viewer.pacs.sending import send
from brats_viewer.pacs.sent_log import all_sent
from brats_viewer.pacs.server import OWN_AE_TITLE, Server
from brats_viewer.pacs.server_list import add_server
from tests.dicom_files import write_series
from tests.pacs.fixtures import datasets_in, tiny_series
from tests.pacs.servers import HOST, free_ports, is_listening

JSON = {"Content-Type": "application/dicom+json"}
MULTIPART = {"Content-Type": 'multipart/related; type="application/dicom"; boundary=cut'}


@contextmanager
def web_server(answer):
    """`answer` gets the request, and gives the status, the headers and the body, or None to say nothing at all."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := answer(self):
                self.send_response(reply[0])
                for header in reply[1].items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply[2])

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield Server("odd", url=f"http://{HOST}:{listener.server_port}/dicom-web")
        listener.shutdown()


@contextmanager
def dimse_server(*handlers, **settings):
    entity = AE("ODD")
    for model in (FIND, GET, MOVE):
        entity.add_supported_context(model)
    entity.add_supported_context(MRImageStorage, ExplicitVRLittleEndian, scu_role=True, scp_role=True)
    entity.add_requested_context(MRImageStorage, ExplicitVRLittleEndian)
    listener = entity.start_server((HOST, 0), block=False, evt_handlers=list(handlers))
    try:
        yield Server("odd", HOST, listener.server_address[1], "ODD", **settings)
    finally:
        entity.shutdown()


def listed(datasets, instances=None):
    return [RemoteSeries(datasets[0].StudyInstanceUID, datasets[0].SeriesInstanceUID, 2, "MR", "t1", instances)]


def multipart(datasets):
    parts = []
    for dataset in datasets:
        dataset.save_as(encoded := BytesIO(), enforce_file_format=True)
        parts.append(b"--cut\r\nContent-Type: application/dicom\r\n\r\n" + encoded.getvalue() + b"\r\n")
    return b"".join(parts) + b"--cut--\r\n"


@pytest.mark.parametrize("reply", [(204, {}, b""), (200, JSON, b""), (200, JSON, b"[]")])
def test_an_empty_reply_is_no_match_no_series_and_no_confirmation(reply, tmp_path):
    datasets = tiny_series()
    with web_server(lambda _: reply) as server:
        assert find_studies(server, Query()) == ([], True)
        with pytest.raises(NotAllFetched, match="empty or damaged"):
            fetch_series(server, listed(datasets, 3), tmp_path)
        assert send(server, [Outgoing.of(datasets[0])]).failures
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (None, "dropped"),
        ((200, {"Content-Type": "text/html"}, b"<html>Log in</html>"), "not DICOMweb"),
        ((200, JSON, b'{"error": "no"}'), "not DICOMweb"),
        ((302, {"Location": "/elsewhere"}, b""), "redirects"),
        ((401, {}, b""), "needs a login"),
        ((404, {}, b""), "Check the URL"),
        ((503, {}, b""), "busy"),
    ],
)
def test_what_is_no_answer_gets_a_message_without_the_query(reply, message, capsys):
    with web_server(lambda _: reply) as server:
        add_server(server)
        assert main(["pacs", "find", "odd", "--name", "Secretname"]) == 2
    told = capsys.readouterr().err
    assert message in told and "Secretname" not in told


def test_a_dimse_port_that_is_closed_or_says_nothing():
    with pytest.raises(PacsError, match="connection was refused"):
        echo(Server("none", HOST, free_ports(1)[0], "NONE"))
    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=lambda: listener.accept()[0].close(), daemon=True).start()
        with pytest.raises(PacsError, match="without an answer"):
            echo(Server("mute", HOST, listener.getsockname()[1], "MUTE"))


@pytest.mark.parametrize(("page", "pages", "expected"), [(90, True, 2000), (500, False, 500), (2000, False, 2000)])
def test_pages_shorter_than_asked_and_servers_that_do_not_page(page, pages, expected):
    def answer(request):
        assert request.headers["Authorization"] == "Bearer abc"
        start = int(parse_qs(urlsplit(request.path).query)["offset"][0]) * pages
        found = [{"0020000D": {"vr": "UI", "Value": [f"1.{n}"]}} for n in range(start, min(start + page, 2000))]
        return 200, JSON, json.dumps(found).encode()

    with web_server(answer) as server:
        add_server(server := Server("odd", url=server.url, login="token"), "abc")
        matches = find_studies(server, Query())
    assert (len(matches.studies), matches.is_complete) == (expected, expected == 2000)


def test_a_search_that_the_server_cuts_short_says_so_and_its_text_stays_text():
    def find(event):
        found = Dataset()
        found.StudyInstanceUID, found.StudyDescription = "1.2", "red\x07\nline"
        yield 0xFF00, found
        yield 0xFE00, None

    with dimse_server((evt.EVT_C_FIND, find)) as server:
        (study,), is_complete = find_studies(server, Query())
    assert (study.description, is_complete) == ("red  line", False)


@pytest.mark.parametrize("damage", [lambda whole: whole[:-30], lambda whole: whole[: whole.rindex(b"\r\n--cut\r\n")]])
def test_a_reply_that_ends_early_without_saying_so_is_not_kept(damage, tmp_path):
    datasets = tiny_series()
    with web_server(lambda _: (200, MULTIPART, damage(multipart(datasets)))) as server, pytest.raises(NotAllFetched):
        fetch_series(server, listed(datasets, 3), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_retrieval_that_reports_success_for_fewer_than_it_announced_is_not_kept(tmp_path):
    datasets = tiny_series()

    def get(event):
        yield 3
        yield from ((0xFF00, dataset) for dataset in datasets[:2])

    with dimse_server((evt.EVT_C_GET, get)) as server, pytest.raises(NotAllFetched, match="only 2 of its 3"):
        fetch_series(server, listed(datasets), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_what_a_server_sends_never_becomes_a_path(tmp_path):
    datasets, out = tiny_series(1), tmp_path / "deep" / "out"
    with config.disable_value_validation():
        datasets[0].SOPInstanceUID = "../../../escaped"
    with web_server(lambda _: (200, MULTIPART, multipart(datasets))) as server:
        fetch_series(server, listed(datasets, 1), out)
    (path,) = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert path.parent.parent == out and path.stem.isdigit()


def test_the_receiver_keeps_only_the_series_asked_for_from_the_server_asked(tmp_path):
    datasets, foreign, (port,), seen = tiny_series(), tiny_series(1), free_ports(1), {}

    def call(title, source):
        entity = AE(title)
        entity.add_requested_context(MRImageStorage, ExplicitVRLittleEndian)
        association = entity.associate(HOST, port, ae_title=OWN_AE_TITLE, bind_address=(source, 0))
        status = association.send_c_store(foreign[0]).Status if association.is_established else None
        association.release()
        return status

    def move(event):
        seen.update(title=call("STRANGER", HOST), study=call("ODD", HOST))
        if sys.platform == "linux":  # elsewhere the loopback interface has one address
            seen.update(address=call("ODD", "127.0.0.2"))
        yield HOST, port
        yield 3
        yield from ((0xFF00, dataset) for dataset in datasets)

    with dimse_server((evt.EVT_C_MOVE, move), move_port=port) as server:
        assert not is_listening(port)
        fetch_series(server, listed(datasets), tmp_path / "out")
        assert not is_listening(port)
    assert (seen["title"], seen.get("address"), seen["study"]) == (None, None, 0x0124)
    assert datasets_in((tmp_path / "out").glob("*/*")) == datasets_in(write_series(tmp_path / "in", datasets))


def test_each_refusal_is_reported_and_stops_no_other_object():
    images, (document,) = tiny_series(), tiny_series(1)
    document.SOPClassUID, full = EncapsulatedPDFStorage, images[1].SOPInstanceUID
    objects = [Outgoing.of(dataset) for dataset in (document, *images)]
    with dimse_server((evt.EVT_C_STORE, lambda e: 0xA700 * (e.request.AffectedSOPInstanceUID == full))) as server:
        receipt = send(server, objects)
    assert receipt.stored == {objects[1], objects[3]}
    assert "does not offer storing this kind of object (Encapsulated PDF" in receipt.failures[objects[0]]
    assert "A700, out of resources" in receipt.failures[objects[2]]
    assert [bool(sent.failure) for sent in all_sent()].count(True) == 2


def test_an_answer_is_not_lost_on_a_busy_computer(monkeypatch):
    send_msg = DIMSEServiceProvider.send_msg

    def send_and_lose_the_core(self, *arguments):
        send_msg(self, *arguments)
        if self.assoc.is_requestor:
            self.assoc._reactor_checkpoint.set()  # as when pynetdicom's loop had woken just before it was paused
            time.sleep(0.3)

    monkeypatch.setattr(DIMSEServiceProvider, "send_msg", send_and_lose_the_core)
    with dimse_server((evt.EVT_C_STORE, lambda event: 0)) as server:
        receipt = send(replace(server, timeout_s=5), [Outgoing.of(tiny_series(1)[0])])
    assert receipt.stored and not receipt.failures


def test_a_partial_store_by_dicomweb_is_a_failure():
    (dataset,) = tiny_series(1)
    failed = {"00081198": {"vr": "SQ", "Value": [{"00081197": {"vr": "US", "Value": [0xA700]}}]}}
    with web_server(lambda _: (202, JSON, json.dumps(failed).encode())) as server:
        assert "A700" in send(server, [Outgoing.of(dataset)]).lines()[0]
