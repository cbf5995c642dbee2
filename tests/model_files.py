"""Stand-ins for the weights that are not in the repository, and a local server for them."""

import hashlib
import json
import math
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np

from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.segmentation.models.cascade_files import CHECKSUMS, STAGES, VIEWS, file_name

SHIPPED_UNET = RESOURCES / "models" / "unet.safetensors"


def write_random_cascade(folder, monkeypatch):
    """Nine files of the published layout, whose checksums are taken for the published ones."""
    folder.mkdir()
    index, random = json.loads((RESOURCES / "models" / "cascade_tensors.json").read_bytes()), np.random.default_rng(0)
    for stage in STAGES:
        count = max(offset // 4 + math.prod(shape) for offset, shape in index[stage].values())
        for view in VIEWS:
            content = random.normal(0, 0.3, count).astype("<f4").tobytes()
            (folder / file_name(stage, view)).write_bytes(content)
            monkeypatch.setitem(CHECKSUMS, file_name(stage, view), hashlib.sha256(content).hexdigest())
    return folder


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
