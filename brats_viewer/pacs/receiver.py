"""This computer's end of DIMSE: its sockets, what it takes in, and the port that is open only during a C-MOVE."""

import socket
import socketserver
import threading
from contextlib import suppress
from typing import Any

from pydicom import uid
from pynetdicom import AE, AllStoragePresentationContexts, StoragePresentationContexts, build_context, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.transport import ThreadedAssociationServer

from brats_viewer.pacs.errors import PacsError
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.tls import tls_context
from brats_viewer.pacs.transfer import Transfer, receive

UNCOMPRESSED: list[str | uid.UID] = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
# No lossy one, which a server might take for leave to compress.
_LOSSLESS = [uid.JPEGLosslessSV1, uid.JPEGLossless, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.RLELossless]
_MR_IMAGES = [uid.MRImageStorage, uid.EnhancedMRImageStorage, uid.LegacyConvertedEnhancedMRImageStorage]
_BESIDE_MR_IMAGES = [
    uid.EnhancedMRColorImageStorage,
    uid.MRSpectroscopyStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.GrayscaleSoftcopyPresentationStateStorage,
    uid.ParametricMapStorage,
    uid.RawDataStorage,
]


def application(server: Server) -> AE:
    """This computer, as `server` knows it."""
    entity = AE(server.own_ae_title)
    entity.connection_timeout = entity.acse_timeout = entity.dimse_timeout = server.timeout_s
    entity.network_timeout = None  # the socket's own time-out does that, also within a message
    return entity


def storage_contexts(modality: str) -> list[PresentationContext]:
    """What a series of that `modality` may hold. An association has room for 128, and each takes time to agree on."""
    if modality != "MR":
        return [build_context(str(each.abstract_syntax), UNCOMPRESSED) for each in StoragePresentationContexts]
    compressed = [build_context(sop_class, syntax) for sop_class in _MR_IMAGES for syntax in _LOSSLESS]
    return [build_context(sop_class, UNCOMPRESSED) for sop_class in _MR_IMAGES + _BESIDE_MR_IMAGES] + compressed


def tune_socket(event: evt.Event, timeout_s: float) -> None:
    """For a connection that has just opened. pynetdicom would wait for the rest of a message for ever."""
    wrapper = event.assoc.dul.socket
    assert wrapper is not None and wrapper.socket is not None
    connection = wrapper.socket
    connection.settimeout(timeout_s)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    wrapper.recv = lambda nr_bytes: receive(connection, nr_bytes)  # type: ignore[method-assign]


def hang_up(association: Association) -> None:
    """At once and from any thread, where an abort would wait for the server."""
    wrapper = association.dul.socket
    if wrapper and (connection := wrapper.socket):
        with suppress(OSError):
            socket.socket.shutdown(connection, socket.SHUT_RDWR)  # beneath any TLS, which another thread is reading


class Receiver:
    """Listens on the one address that leads to the server of `move`, and only to that server's address and AE title."""

    def __init__(self, server: Server, move: Association, transfer: Transfer) -> None:
        entity = application(server)
        entity.require_calling_aet, entity.require_called_aet = [server.ae_title], True
        entity.maximum_pdu_size = 1 << 20
        for context in AllStoragePresentationContexts:
            entity.add_supported_context(str(context.abstract_syntax), UNCOMPRESSED + _LOSSLESS)
        peer = move.acceptor.address

        class OnlyForThePeer(ThreadedAssociationServer):
            daemon_threads, block_on_close = True, False

            def get_request(self) -> tuple[socket.socket, tuple[str, int]]:
                connection, address = self.socket.accept()  # type: ignore[union-attr]
                if address[0] != peer:
                    connection.close()
                    raise ConnectionRefusedError  # the listening loop goes on
                connection.settimeout(server.timeout_s)
                return tls.wrap_socket(connection, server_side=True) if tls else connection, address

        tls = tls_context(server, receiving=True) if server.tls else None
        handlers: list[Any] = [
            (evt.EVT_CONN_OPEN, tune_socket, [server.timeout_s]),
            (evt.EVT_CONN_OPEN, lambda event: transfer.attach(event.assoc)),
        ]
        try:
            self._listener = entity.make_server(
                (move.requestor.address, server.move_port), evt_handlers=handlers, server_class=OnlyForThePeer
            )
        except OSError as error:
            raise PacsError(
                f"Port {server.move_port}, to which {server.name} moves series, cannot be opened: {error.strerror}."
            ) from error
        threading.Thread(target=self._listener.serve_forever, args=[0.02], name="pacs", daemon=True).start()

    def close(self) -> None:
        socketserver.BaseServer.shutdown(self._listener)  # pynetdicom's own expects a server that it has started
        self._listener.server_close()
        for association in self._listener.active_associations:
            hang_up(association)
