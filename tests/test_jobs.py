import os
import queue
import threading

import numpy as np
import pytest

from brats_viewer.core.errors import Cancelled, InputError
from brats_viewer.runtime.jobs import JobRunner
from brats_viewer.runtime.progress import no_progress
from brats_viewer.runtime.worker import Worker, WorkerStopped


def double(array, progress):
    progress("doubling", 0.5)
    return 2 * array


def crash(progress):
    os._exit(1)


def refuse(progress):
    raise InputError("no")


def test_a_cancelled_job_delivers_nothing_even_when_it_had_finished():
    inbox, heard = queue.Queue(), []
    runner = JobRunner(inbox.put)
    kept, dropped = (
        runner.start(lambda _, name=name: name, heard.append, heard.append) for name in ("kept", "dropped")
    )
    runner.close()
    dropped.cancel()
    while not inbox.empty():
        inbox.get()()
    assert heard == ["kept"]
    assert not kept.cancelled


def test_a_failure_is_delivered_and_logged_without_its_message(caplog):
    heard, secret = [], "A Patient's Name"
    runner = JobRunner(lambda callback: callback())
    runner.start(lambda _: {}[secret], heard.append, heard.append)
    runner.close()
    assert isinstance(heard[0], KeyError)
    assert "KeyError" in caplog.text
    assert secret not in caplog.text


def test_a_worker_survives_errors_cancels_and_crashes():
    def cancel(stage, fraction):
        raise Cancelled

    worker, threads = Worker(), threading.active_count()
    with pytest.raises(InputError, match="no"):
        worker.call(refuse, progress=no_progress)
    with pytest.raises(Cancelled):
        worker.call(double, np.ones(3), progress=cancel)
    with pytest.raises(WorkerStopped):
        worker.call(crash, progress=no_progress)
    values = np.arange(24).reshape(2, 3, 4)
    for array in (values, values.T, values[:, ::2]):
        np.testing.assert_array_equal(worker.call(double, array, progress=no_progress), 2 * array)
    worker.close()
    assert threading.active_count() == threads
