"""A helper process, for libraries that hold the interpreter for long (torch) or can crash it (OpenGL)."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from brats_viewer.core.errors import Cancelled, InputError, survives_pickling
from brats_viewer.runtime.memory import return_freed_memory
from brats_viewer.runtime.progress import Progress

_IDLE_SECONDS = 0.3

P = ParamSpec("P")
T = TypeVar("T")


class Caller(Protocol):
    """Calls a module-level function, in this process or in another. It must be given `progress` as a keyword."""

    def __call__(self, function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T: ...


class WorkerStopped(InputError):
    def __init__(self) -> None:
        super().__init__("A helper process stopped; the computer may be short of memory. Try again.")


def call_here(function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T:
    """What `Worker.call` does, in this process."""
    return function(*arguments, **keywords)


class Worker:
    """Starts on the first call, and again after a crash. Calls take turns. Each new process runs `prepare` first."""

    def __init__(self, prepare: Callable[[], None] | None = None) -> None:
        self._prepare = prepare
        self._turn = threading.Lock()
        self._process: multiprocessing.process.BaseProcess | None = None
        self._closed = False

    def call(self, function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T:
        progress = cast(Progress, keywords.pop("progress"))
        with self._turn:
            if self._process is None or not self._process.is_alive():
                self._start()
            if self._closed:
                raise Cancelled
            try:
                reply = self._exchange((function, arguments, keywords))
                while reply[0] == "progress":
                    reply = self._exchange(_goes_on(progress, *reply[1]))
            except BaseException:
                self._stop()  # it is in the middle of this call, and would give the next one this one's answer
                raise
        if reply[0] == "error":
            raise reply.pop()  # kept in this frame, the error would form a cycle that holds the patient's scans
        return reply[1]

    def _exchange(self, message: object) -> list[Any]:
        try:
            _send(self._pipe, message)
            return list(_receive(self._pipe))
        except (EOFError, OSError) as error:
            raise WorkerStopped from error

    def close(self) -> None:
        self._closed = True
        if process := self._process:
            process.kill()  # ends a call in progress, which frees the turn
        with self._turn:
            self._stop()

    def _start(self) -> None:
        self._stop()
        if self._closed:
            return
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(far_end, self._prepare), daemon=True)
        process.start()
        far_end.close()
        self._process = process

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def _goes_on(progress: Progress, stage: str, fraction: float) -> bool:
    try:
        progress(stage, fraction)
    except Cancelled:
        return False
    return True


def _serve(pipe: Connection, prepare: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(4)  # the window comes first
    if prepare:
        prepare()

    def progress(stage: str, fraction: float) -> None:
        _send(pipe, ("progress", (stage, fraction)))
        if not _receive(pipe):
            raise Cancelled

    def answer(request: tuple[Any, ...]) -> tuple[str, Any]:
        function, arguments, keywords = request
        try:
            return "done", function(*arguments, **keywords, progress=progress)
        except Exception as error:  # noqa: BLE001 - raised again in the caller
            return "error", error if survives_pickling(error) else RuntimeError(f"{type(error).__name__}: {error}")

    with suppress(EOFError, OSError):  # the window has gone
        while True:
            try:
                _send(pipe, answer(_receive(pipe)))
            except (pickle.PickleError, TypeError, AttributeError, ImportError) as error:  # what cannot cross
                _send(pipe, ("error", error))
            if not pipe.poll(_IDLE_SECONDS):
                return_freed_memory()


def _send(pipe: Connection, message: object) -> None:
    """Arrays travel beside the pickle: copying them into it would hold up the window's thread."""
    arrays: list[pickle.PickleBuffer] = []
    pipe.send((pickle.dumps(message, protocol=5, buffer_callback=arrays.append), len(arrays)))
    for array in arrays:
        pipe.send_bytes(array.raw())


def _receive(pipe: Connection) -> Any:
    pickled, arrays = pipe.recv()
    return pickle.loads(pickled, buffers=[pipe.recv_bytes() for _ in range(arrays)])
