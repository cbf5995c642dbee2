"""Real PACS servers on the loopback address, for tests and benchmarks."""

import json
import os
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

import requests

from brats_viewer.pacs.server import OWN_AE_TITLE, Server

HOST = "127.0.0.1"
ORTHANC = shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")
DICOMWEB_PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
_CAN_CONFINE = sys.platform == "linux" and bool(shutil.which("gcc"))
HAS_ORTHANC = _CAN_CONFINE and bool(ORTHANC) and DICOMWEB_PLUGIN.exists()
HAS_DCMTK = _CAN_CONFINE and bool(shutil.which("dcmqrscp"))


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def is_listening(port):
    with suppress(OSError), socket.create_connection((HOST, port), 1):
        return True
    return False


class Process:
    def start(self):
        library = self.folder / "loopback_only.so"
        if not library.exists():
            source = Path(__file__).with_name("loopback_only.c")
            subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source], check=True)
        # Without TCP_NODELAY, DCMTK's sockets wait 40 ms at every image.
        environment = os.environ | {"LD_PRELOAD": str(library), "TCP_NODELAY": "1"}
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=environment)
        deadline = time.monotonic() + 60
        while not all(map(is_listening, self.ports)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError((self.folder / "log").read_text())
            time.sleep(0.02)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class Orthanc(Process):
    """It answers only this computer, and by DIMSE only this program's AE title."""

    def __init__(self, folder, **settings):
        port, http_port, move_port = free_ports(3)
        self.folder, self.ports, self.root = folder, (port, http_port), f"http://{HOST}:{http_port}"
        self.servers = {
            "get": Server("get", HOST, port, "ORTHANC"),
            "move": Server("move", HOST, port, "ORTHANC", move_port=move_port),
            "web": Server("web", url=f"{self.root}/dicom-web"),
        }
        configuration = {
            "StorageDirectory": str(folder / "storage"),
            "IndexDirectory": str(folder / "storage"),
            "SyncStorageArea": False,
            "Plugins": [str(DICOMWEB_PLUGIN)],
            "HttpPort": http_port,
            "RemoteAccessAllowed": False,
            "DicomPort": port,
            "DicomAet": "ORTHANC",
            "DicomCheckCalledAet": True,
            "DicomCheckModalityHost": True,
            "DicomAlwaysAllowEcho": False,
            "DicomAlwaysAllowStore": False,
            "DicomModalities": {"viewer": [OWN_AE_TITLE, HOST, move_port]},
            "DefaultEncoding": "Utf8",
        }
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "orthanc.json").write_text(json.dumps(configuration | settings))
        self.command = [ORTHANC, str(folder / "orthanc.json")]

    def rest(self, method, path, data=None):
        with requests.Session() as session:
            session.trust_env = False
            answer = session.request(method, self.root + path, data=data, timeout=60)
        answer.raise_for_status()
        return answer.json()

    def load(self, paths):
        with ZipFile(packed := BytesIO(), "w") as archive:
            for number, path in enumerate(paths):
                archive.write(path, f"{number}.dcm")
        self.rest("POST", "/instances", packed.getvalue())

    def load_many_studies(self, dataset, count):
        """Copies of `dataset`, each a study of its own. Returns their UIDs."""
        dataset.save_as(encoded := BytesIO(), enforce_file_format=True)
        pattern = dataset.StudyInstanceUID
        uids = [f"{pattern[:-4]}{number:04}" for number in range(count)]
        with ZipFile(packed := BytesIO(), "w") as archive:
            for uid in uids:
                archive.writestr(uid, encoded.getvalue().replace(pattern.encode(), uid.encode()))
        self.rest("POST", "/instances", packed.getvalue())
        return uids

    def count(self):
        return self.rest("GET", "/statistics")["CountInstances"]


class Dcmqrscp(Process):
    def __init__(self, folder):
        port, move_port = free_ports(2)
        self.folder, self.ports = folder, (port,)
        self.servers = {
            "get": Server("get", HOST, port, "ARCHIVE"),
            "move": Server("move", HOST, port, "ARCHIVE", move_port=move_port),
        }
        (folder / "storage").mkdir(parents=True)
        (folder / "dcmqrscp.cfg").write_text(
            f"NetworkTCPPort = {port}\nMaxPDUSize = 131072\nMaxAssociations = 16\n"
            f"HostTable BEGIN\nviewer = ({OWN_AE_TITLE}, localhost, {move_port})\nHostTable END\n"
            "VendorTable BEGIN\nVendorTable END\n"
            f"AETable BEGIN\nARCHIVE {folder / 'storage'} RW (100, 1024mb) viewer\nAETable END\n"
        )
        self.command = ["dcmqrscp", "--config", str(folder / "dcmqrscp.cfg")]

    def load(self, paths):
        subprocess.run(["dcmqridx", self.folder / "storage", *paths], check=True, capture_output=True)


class Relay:
    """Passes connections on to `port`, until `allowance` bytes have come back in all; then it calls `then`, once.

    What the server says after that is lost: with `hangs` the connections stay open, and otherwise they are closed.
    """

    def __init__(self, port, allowance, then=lambda: None, hangs=False):
        self._target, self._allowance, self._then, self._hangs = port, allowance, then, hangs
        self._listener, self._sockets, self._lock = socket.create_server((HOST, 0)), [], threading.Lock()
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def before(self, server):
        if server.url:
            return replace(server, url=f"http://{HOST}:{self.port}/dicom-web")
        return replace(server, port=self.port)

    def mend(self):
        self._allowance = float("inf")

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                self._sockets.append(near)
                try:
                    far = socket.create_connection((HOST, self._target))
                except OSError:
                    near.close()
                    continue
                self._sockets.append(far)
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink, is_counted):
        with suppress(OSError):
            while part := source.recv(4096):
                with self._lock:
                    had, self._allowance = self._allowance, self._allowance - len(part) * is_counted
                    if had >= 0 > self._allowance:
                        self._then()
                    is_over = is_counted and self._allowance < 0
                if is_over and self._hangs:
                    return
                if is_over:
                    break
                sink.sendall(part)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()


@contextmanager
def https_before(port, certificate_file):
    """The URL of a proxy that adds TLS to the DICOMweb on `port`. Debian's Orthanc 1.10 crashes on its own HTTPS."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate_file)

    def pass_on(plain, *_):
        with (
            suppress(OSError),
            context.wrap_socket(plain, server_side=True) as near,
            socket.create_connection((HOST, port)) as far,
        ):
            while part := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                (far if source is near else near).sendall(part)

    with socketserver.ThreadingTCPServer((HOST, 0), pass_on) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield f"https://{HOST}:{listener.server_address[1]}/dicom-web"
        listener.shutdown()


def port_of(server):
    return urlsplit(server.url).port if server.url else server.port
