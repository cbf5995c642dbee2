"""DIMSE through pynetdicom: C-ECHO, C-FIND, C-GET, C-MOVE and C-STORE, on the study root model."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any

from pydicom import config
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue
from pydicom.uid import UID
from pynetdicom import _config, build_context, build_role, evt
from pynetdicom.association import Association
from pynetdicom.pdu import A_ASSOCIATE_RJ
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import code_to_category

from brats_viewer.pacs.connection import Keep, Level, one_line
from brats_viewer.pacs.errors import Busy, CutShort, PacsError, Refused
from brats_viewer.pacs.receiver import UNCOMPRESSED, Receiver, application, hang_up, storage_contexts, tune_socket
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.tls import connection_error, tls_context
from brats_viewer.pacs.transfer import Transfer
from brats_viewer.pacs.waiting import in_background, watch

_ECHO = UID("1.2.840.10008.1.1")
_FIND, _MOVE, _GET = (UID(f"1.2.840.10008.5.1.4.1.2.2.{number}") for number in (1, 2, 3))
_UNKNOWN_DESTINATION, _DUPLICATE, _WITH_WARNINGS, _REJECTED_FOR_NOW = 0xA801, 0x0111, 0xB000, 2

# Its log quotes patients' names, and writing it costs as much as the transfer.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False
logging.getLogger("pynetdicom").setLevel(logging.CRITICAL)


class Dimse:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.parallel = 1 if server.move_port else 4
        self._tls = tls_context(server) if server.tls else None
        self._lock = threading.Lock()
        self._is_closed = False
        self._under_way: set[Association] = set()
        self._receiver: Receiver | None = None
        self._storing: tuple[tuple[str, str], Association] | None = None

    def echo(self) -> list[str]:
        retrieval, title = (_MOVE, "C-MOVE") if self._server.move_port else (_GET, "C-GET")
        with self._association([build_context(uid, UNCOMPRESSED) for uid in (_ECHO, _FIND, retrieval)]) as association:
            self._require(association, _ECHO, "an echo")
            began = time.monotonic()
            self._check(association.send_c_echo(), began, "the echo")
            offered = {context.abstract_syntax for context in association.accepted_contexts}
        services = {_FIND: "searching", retrieval: f"fetching by {title}"}
        return [f"It does not offer {service}." for uid, service in services.items() if uid not in offered]

    def find(self, level: Level, match: Mapping[str, str], wanted: Collection[str]) -> Iterator[dict[str, str]]:
        query = _identifier(level, dict.fromkeys(wanted, "") | dict(match))
        with self._association([build_context(_FIND, UNCOMPRESSED)]) as association:
            self._require(association, _FIND, "searching")
            began = time.monotonic()
            for status, found in association.send_c_find(query, _FIND):
                category = self._check(status, began, "the search")
                if category in ("Cancel", "Warning"):
                    raise CutShort(f"{self._server} has more matches than it gives.")
                if category == "Pending":
                    if found is None:
                        raise PacsError(f"{self._server} answered the search with something that is not DICOM.")
                    yield {keyword: _text(found, keyword) for keyword in wanted}
                began = time.monotonic()

    def retrieve(self, study_uid: str, series_uid: str, modality: str, keep: Keep) -> int | None:
        query = _identifier("SERIES", {"StudyInstanceUID": study_uid, "SeriesInstanceUID": series_uid})
        server, transfer = self._server, Transfer(keep)
        with ExitStack() as stack:
            if server.move_port:
                association = stack.enter_context(self._association([build_context(_MOVE, UNCOMPRESSED)]))
                self._require(association, _MOVE, "C-MOVE")
                with self._lock:
                    self._check_open()
                    self._receiver = stack.enter_context(closing(Receiver(server, association, transfer)))
                ask = partial(association.send_c_move, query, server.own_ae_title, _MOVE)
            else:
                storage = storage_contexts(modality)
                roles = [build_role(uid, scp_role=True) for uid in {str(each.abstract_syntax) for each in storage}]
                association = stack.enter_context(
                    self._association([build_context(_GET, UNCOMPRESSED), *storage], roles)
                )
                self._require(association, _GET, "C-GET. Set it up to fetch by C-MOVE")
                ask = partial(association.send_c_get, query, _GET)
            self._check_retrieval(self._last_status(association, transfer, ask))
        return transfer.announced or None

    def store(self, dataset: Dataset) -> None:
        kind = (dataset.SOPClassUID, dataset.file_meta.TransferSyntaxUID)
        if self._storing and (self._storing[0] != kind or not self._storing[1].is_established):
            self._release(self._storing[1])
            self._storing = None
        if self._storing is None:
            syntaxes = UNCOMPRESSED if kind[1] in UNCOMPRESSED else [kind[1]]
            self._storing = (kind, self._associate([build_context(kind[0], syntax) for syntax in syntaxes]))
        association, began = self._storing[1], time.monotonic()
        self._require(association, kind[0], f"storing this kind of object ({kind[0].name})")
        try:
            status = association.send_c_store(dataset)
        except RuntimeError as error:  # the association has ended meanwhile
            raise connection_error(self._server) from error
        except (ValueError, AttributeError) as error:
            raise Refused(f"It cannot be encoded as {self._server.name} asks.") from error
        if status.get("Status") != _DUPLICATE:
            self._check(status, began, "storing")

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self._storing and self._storing[1]._reactor_checkpoint.is_set():  # no request is waiting for its answer
            self._release(self._storing[1])
        for association in list(self._under_way):
            hang_up(association)
        if self._receiver:
            self._receiver.close()

    def _last_status(self, association: Association, transfer: Transfer, ask: Callable[[], Iterator[Any]]) -> Dataset:
        def check_silence() -> None:
            if time.monotonic() - transfer.last_heard > self._server.timeout_s:
                raise connection_error(self._server, TimeoutError())

        association.dimse_timeout = None
        transfer.attach(association)
        answers = in_background(lambda: list(ask()))
        watch([answers], check_silence)
        try:
            return answers.result()[-1][0]
        except RuntimeError as error:  # the association had ended before it was asked
            raise connection_error(self._server) from error

    def _check_retrieval(self, status: Dataset) -> None:
        server = self._server
        if status.get("Status") == _UNKNOWN_DESTINATION:
            raise PacsError(
                f"{server} does not know where to move to. Ask its administrator to register the AE title "
                f"{server.own_ae_title} with this computer's address and port {server.move_port}."
            )
        if status.get("NumberOfFailedSuboperations"):
            return  # the count of those that have arrived tells more
        if self._check(status, time.monotonic(), "the transfer") != "Success" and status.Status != _WITH_WARNINGS:
            raise Refused(f"{server} broke off the transfer.")

    @contextmanager
    def _association(
        self, contexts: list[PresentationContext], roles: list[Any] | None = None
    ) -> Iterator[Association]:
        association = self._associate(contexts, roles)
        try:
            yield association
        except BaseException:
            hang_up(association)
            self._under_way.discard(association)
            raise
        self._release(association)

    def _release(self, association: Association) -> None:
        association.acse_timeout = 1  # all is done, so a missing goodbye is not worth a wait
        association.release()
        self._under_way.discard(association)

    def _associate(self, contexts: list[PresentationContext], roles: list[Any] | None = None) -> Association:
        server, opened, rejections = self._server, threading.Event(), list[A_ASSOCIATE_RJ]()

        def on_pdu(event: evt.Event) -> None:
            if isinstance(event.pdu, A_ASSOCIATE_RJ):  # pynetdicom overlooks one after which the line closes at once
                rejections.append(event.pdu)

        def on_open(event: evt.Event) -> None:
            tune_socket(event, server.timeout_s)
            _keep_answers_for_the_asker(event.assoc)
            opened.set()
            with self._lock:
                self._under_way.add(event.assoc)
                if self._is_closed:
                    hang_up(event.assoc)

        self._check_open()
        began = time.monotonic()
        try:
            association = application(server).associate(
                server.host,
                server.port,
                contexts,
                server.ae_title,
                max_pdu=1 << 20,
                ext_neg=roles,
                tls_args=(self._tls, server.host) if self._tls else None,
                evt_handlers=[(evt.EVT_CONN_OPEN, on_open), (evt.EVT_PDU_RECV, on_pdu)],
            )
        except OSError as error:
            raise connection_error(server, error) from error
        if association.is_established or association.rejected_contexts:  # `_require` names what it does not offer
            return association
        self._under_way.discard(association)
        if rejections:
            raise self._rejection(rejections[0])
        if time.monotonic() - began >= server.timeout_s:
            raise connection_error(server, TimeoutError())
        if not opened.is_set():
            raise connection_error(server, self._why_not_connected())
        raise PacsError(f"{server} closed the connection without an answer. Check the port, AE titles and TLS.")

    def _why_not_connected(self) -> OSError | None:
        """pynetdicom only logs the cause, so it is met a second time."""
        server = self._server
        try:
            with socket.create_connection((server.host, server.port), server.timeout_s) as plain:
                if self._tls:
                    self._tls.wrap_socket(plain, server_hostname=server.host).close()
        except OSError as error:
            return error
        return None

    def _rejection(self, answer: A_ASSOCIATE_RJ) -> PacsError:
        server = self._server
        if answer.result == _REJECTED_FOR_NOW:
            return Busy(f"{server} is busy, and takes no more connections for now.")
        try:
            reason = answer.reason_str
        except ValueError:  # a code that DICOM does not define
            reason = "no reason given"
        return PacsError(
            f"{server} rejected the connection: {reason}. Check that its AE title is {server.ae_title}, "
            f"and that it knows this computer as {server.own_ae_title}."
        )

    def _check_open(self) -> None:
        if self._is_closed:
            raise connection_error(self._server)

    def _require(self, association: Association, sop_class: UID, service: str) -> None:
        if all(context.abstract_syntax != sop_class for context in association.accepted_contexts):
            raise Refused(f"{self._server} does not offer {service}.")
        if not association.is_established:
            raise connection_error(self._server)

    def _check(self, status: Dataset, began: float, request: str) -> str:
        """The category of a `status` that is no failure. pynetdicom gives an empty one where no answer came."""
        server = self._server
        if "Status" not in status:
            if time.monotonic() - began >= server.timeout_s:
                raise connection_error(server, TimeoutError())
            raise PacsError(
                f"The connection to {server} was dropped during {request}. "
                f"If that happens every time, the server may not allow this to {server.own_ae_title}."
            )
        category = code_to_category(status.Status)
        if category in ("Failure", "Unknown"):
            cause = "out of resources" if status.Status >> 8 == 0xA7 else ""
            details = [f"status {status.Status:04X}", one_line(status.get("ErrorComment") or cause)]
            raise Refused(f"{server} refused {request} ({', '.join(filter(None, details))}).")
        return category


def _keep_answers_for_the_asker(association: Association) -> None:
    """pynetdicom pauses its own polling during a request, but on a busy computer a last poll can take the answer."""
    get_msg = association.dimse.get_msg
    association.dimse.get_msg = lambda block=False: get_msg(block) if block else (None, None)  # type: ignore[method-assign]


def _identifier(level: Level, values: Mapping[str, str]) -> Dataset:
    query = Dataset()
    query.QueryRetrieveLevel = level
    if not "".join(values.values()).isascii():
        query.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in values.items():
        query.add(DataElement(keyword, dictionary_VR(keyword), value or None, validation_mode=config.IGNORE))
    return query


def _text(dataset: Dataset, keyword: str) -> str:
    try:
        value = dataset.get(keyword)
    except ValueError:  # a number that is none
        return ""
    values = value if isinstance(value, MultiValue) else [value]
    return "\\".join(one_line(each) for each in values if each is not None)
