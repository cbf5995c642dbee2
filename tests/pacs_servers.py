"""Real PACS servers on the loopback address, for tests and benchmarks."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from brats_viewer.pacs.servers import OWN_AE_TITLE, Server

HOST = "127.0.0.1"
ORTHANC = shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")
DICOMWEB_PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
HAS_ORTHANC = bool(ORTHANC) and DICOMWEB_PLUGIN.exists()
HAS_DCMTK = bool(shutil.which("dcmqrscp"))


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def is_listening(port):
    with suppress(OSError), socket.create_connection((HOST, port), 1):
        return True
    return False


class Process:
    def start(self):
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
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
        import requests

        with requests.Session() as session:
            session.trust_env = False
            answer = session.request(method, self.root + path, data=data, timeout=60)
        answer.raise_for_status()
        return answer.json()

    def load(self, paths):
        from io import BytesIO
        from zipfile import ZipFile

        with ZipFile(packed := BytesIO(), "w") as archive:
            for number, path in enumerate(paths):
                archive.write(path, f"{number}.dcm")
        self.rest("POST", "/instances", packed.getvalue())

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
