"""The two messages that come once for every image of a retrieval: its C-STORE, and the count that follows it.

pynetdicom takes 4 ms for the pair, which is seconds for a study. So they are taken off its socket and answered here
(DICOM PS3.7 section 9.3 and PS3.8 section 9.3.5). Everything else reaches pynetdicom as it came.
"""

import socket
import struct
import time
from collections import deque
from contextlib import suppress
from io import BytesIO

from pydicom.filereader import data_element_generator
from pydicom.uid import UID
from pynetdicom import PYNETDICOM_IMPLEMENTATION_UID
from pynetdicom.association import Association

from brats_viewer.pacs.connection import Instance, Keep

_LARGEST_MESSAGE = 1 << 31
_P_DATA, _IS_COMMAND, _IS_LAST = 4, 1, 2
_CLASS, _COMMAND, _ID, _ID_ANSWERED, _DATA_TYPE, _STATUS, _INSTANCE = 0x2, 0x100, 0x110, 0x120, 0x800, 0x900, 0x1000
_COUNTS = range(0x1020, 0x1024)  # remaining, completed, failed, with a warning
_STORE, _STORE_ANSWER, _RETRIEVAL_ANSWERS, _NO_DATA = 0x0001, 0x8001, (0x8010, 0x8021), 0x0101
_STORED, _NOT_AUTHORISED, _NOT_UNDERSTOOD, _PENDING = 0x0000, 0x0124, 0xC000, 0xFF00
_UID_TAGS = [0x0020000D, 0x0020000E, 0x00080018]  # of the study, the series and the instance

Command = dict[int, bytes]


class Transfer:
    """One retrieval, on however many connections. `announced` is the number of objects that the server has told of."""

    def __init__(self, keep: Keep) -> None:
        self.keep, self.announced, self.last_heard = keep, 0, time.monotonic()

    def attach(self, association: Association) -> None:
        """While `association` is between messages. It then waits without limit: watch `last_heard`."""
        wrapper = association.dul.socket
        if wrapper and wrapper.socket:
            wrapper.socket.settimeout(None)
            wrapper.recv = _Reader(self, association, wrapper.socket).recv  # type: ignore[method-assign]


def receive(connection: socket.socket, count: int) -> bytearray:
    """Fewer bytes than `count` only if the connection has ended.

    Most servers hold back a message's end until its start is acknowledged, which the system would delay by 40 ms.
    """
    received = bytearray()
    while len(received) < count:
        if hasattr(socket, "TCP_QUICKACK"):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        if not (part := connection.recv(min(count - len(received), 1 << 18))):
            break
        received += part
    return received


class _Reader:
    def __init__(self, transfer: Transfer, association: Association, connection: socket.socket) -> None:
        self._transfer, self._association, self._connection = transfer, association, connection
        self._fragments: deque[tuple[int, int, bytes]] = deque()
        self._passed_on = bytearray()

    def recv(self, nr_bytes: int) -> bytearray:
        """As pynetdicom calls it: for a PDU's header, and then for its body. Nothing means that the line is dead."""
        if not self._passed_on:
            with suppress(EOFError, struct.error):
                self._passed_on = bytearray(self._next_for_pynetdicom())
        taken, self._passed_on = self._passed_on[:nr_bytes], self._passed_on[nr_bytes:]
        return taken

    def _next_for_pynetdicom(self) -> bytes:
        parts: tuple[list[bytes], list[bytes]] = ([], [])
        data, command_parts = parts
        size, command = 0, Command()
        while True:
            if not self._fragments and (other := self._read_pdu()):
                return other
            if not self._fragments:
                continue
            context_id, flags, fragment = self._fragments.popleft()
            parts[flags & _IS_COMMAND].append(fragment)
            if (size := size + len(fragment)) > _LARGEST_MESSAGE:
                raise EOFError
            if not flags & _IS_LAST:
                continue
            if flags & _IS_COMMAND:
                command = _decoded(b"".join(command_parts))
                if _number(command, _DATA_TYPE) != _NO_DATA:
                    continue
            if not self._handle(context_id, command, b"".join(data)):
                return _pdu(context_id, b"".join(command_parts), b"".join(data))
            size, command = 0, {}
            data.clear()
            command_parts.clear()

    def _read_pdu(self) -> bytes:
        """One that carries no message is returned; the others' fragments are queued."""
        header = self._read(6)
        kind, length = struct.unpack(">BxL", header)
        if length > _LARGEST_MESSAGE:
            raise EOFError
        body, start = self._read(length), 0
        if kind != _P_DATA:
            return header + body
        while start < length:
            size, context_id, flags = struct.unpack_from(">LBB", body, start)
            self._fragments.append((context_id, flags, body[start + 6 : start + 4 + size]))
            start += 4 + size
        if start != length:
            raise EOFError
        return b""

    def _read(self, count: int) -> bytes:
        if len(received := receive(self._connection, count)) < count:
            raise EOFError
        self._transfer.last_heard = time.monotonic()
        return bytes(received)

    def _handle(self, context_id: int, command: Command, data: bytes) -> bool:
        """Whether the message is dealt with."""
        if _number(command, _COMMAND) in _RETRIEVAL_ANSWERS:
            counted = sum(_number(command, element) for element in _COUNTS)
            self._transfer.announced = max(self._transfer.announced, counted)
            return _number(command, _STATUS) == _PENDING
        agreed = [each for each in self._association.accepted_contexts if each.context_id == context_id]
        if _number(command, _COMMAND) != _STORE or not agreed:
            return False
        try:
            instance = _instance(command, data, agreed[0].transfer_syntax[0])
        except (KeyError, TypeError, ValueError, EOFError, OSError, struct.error):
            status = _NOT_UNDERSTOOD
        else:
            status = _STORED if self._transfer.keep(instance) else _NOT_AUTHORISED
        self._connection.sendall(_pdu(context_id, _store_answer(command, status)))
        return True


def _instance(command: Command, data: bytes, syntax: UID) -> Instance:
    found = {}
    for each in data_element_generator(BytesIO(data), syntax.is_implicit_VR, True, specific_tags=[*_UID_TAGS]):
        found[int(each.tag)] = each.value
        if _UID_TAGS[1] in found:  # it comes last
            break
    study, series, instance = (bytes(found[tag] or b"").strip(b"\0 ").decode("latin-1") for tag in _UID_TAGS)
    uids = {
        2: command[_CLASS],
        3: command[_INSTANCE],
        0x10: syntax.encode(),
        0x12: PYNETDICOM_IMPLEMENTATION_UID.encode(),
    }
    meta = struct.pack("<HH2sxxL2s", 2, 1, b"OB", 2, b"\0\1")
    for element, uid in uids.items():
        padded = uid + b"\0" * (len(uid) % 2)
        meta += struct.pack("<HH2sH", 2, element, b"UI", len(padded)) + padded
    start = bytes(128) + b"DICM" + struct.pack("<HH2sHL", 2, 0, b"UL", 4, len(meta))
    return Instance(study, series, instance, start + meta + data)


def _decoded(encoded: bytes) -> Command:
    command, start = {}, 0
    while start < len(encoded):
        _, element, length = struct.unpack_from("<HHL", encoded, start)
        command[element] = encoded[start + 8 : start + 8 + length]
        start += 8 + length
    return command


def _number(command: Command, element: int) -> int:
    return int.from_bytes(command.get(element, b""), "little")


def _store_answer(request: Command, status: int) -> bytes:
    numbers = {_COMMAND: _STORE_ANSWER, _ID_ANSWERED: _number(request, _ID), _DATA_TYPE: _NO_DATA, _STATUS: status}
    values = {element: struct.pack("<H", number) for element, number in numbers.items()}
    values |= {element: request.get(element, b"") for element in (_CLASS, _INSTANCE)}
    body = b"".join(struct.pack("<HHL", 0, element, len(value)) + value for element, value in sorted(values.items()))
    return struct.pack("<HHLL", 0, 0, 4, len(body)) + body


def _pdu(context_id: int, command: bytes, data: bytes = b"") -> bytes:
    fragments = ((_IS_COMMAND | _IS_LAST, command), (_IS_LAST, data))
    body = b"".join(struct.pack(">LBB", len(part) + 2, context_id, flags) + part for flags, part in fragments if part)
    return struct.pack(">BxL", _P_DATA, len(body)) + body
