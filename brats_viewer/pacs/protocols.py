"""Connect by the protocol that a server speaks. Its libraries are imported only then."""

from contextlib import closing

from brats_viewer.pacs.connection import Connection
from brats_viewer.pacs.server import Server


def connect(server: Server, secret: str | None = None) -> closing[Connection]:
    """Nothing is sent yet. `secret` stands in for the keyring's, to try settings before they are stored."""
    server.check()
    if server.url:
        from brats_viewer.pacs.dicomweb import DicomWeb

        return closing(DicomWeb(server, secret))
    from brats_viewer.pacs.dimse import Dimse

    return closing(Dimse(server))
