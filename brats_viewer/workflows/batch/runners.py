"""Where a batch's patients are analysed: in processes on this computer, or on a Dask cluster."""

from collections.abc import Collection
from functools import partial

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.cores import usable_cores
from brats_viewer.runtime.devices import free_gpu_gb
from brats_viewer.runtime.memory import memory_gb
from brats_viewer.runtime.pool import ProcessPool
from brats_viewer.store.catalogue import StoredCase
from brats_viewer.workflows.batch.task import Task, TaskOutcome

_GB_PER_JOB = 3
_GPU_GB_PER_JOB = 3  # an estimate; a job that runs out goes on with the CPU
_MOST_DEFAULT_JOBS = 8
_CONNECT_SECONDS = 10


def analyse_here(task: Task) -> TaskOutcome:
    """For a helper process, so that the batch's own process need not load the slow libraries."""
    from brats_viewer.workflows.batch.patient import analyse

    outcome = analyse(task)
    assert outcome
    return outcome


class LocalRunner:
    """Each process keeps its models from one patient to the next. One that crashes costs that patient only."""

    def __init__(self, jobs: int | None, device: str) -> None:
        self.slots = jobs or max(min(usable_cores(), int(memory_gb() / _GB_PER_JOB), _MOST_DEFAULT_JOBS), 1)
        if self.slots > 1 and (free_gb := free_gpu_gb(device)) is not None:
            self.slots = max(min(self.slots, int(free_gb / _GPU_GB_PER_JOB)), 1)
        self._pool = ProcessPool(self.slots)

    def analyse(self, task: Task) -> TaskOutcome:
        return self._pool.call(analyse_here, task)

    def close(self) -> None:
        self._pool.close()


class ClusterRunner:
    """Stored cases are on this computer only, so their patients are analysed here."""

    slots = 256

    def __init__(self, address: str, stored: Collection[StoredCase], jobs: int | None, device: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"There is no Dask scheduler at {address} ({error}).") from error
        self._fingerprints = frozenset(case.fingerprint for case in stored)
        self._folders = {case.folder for case in stored}
        self._local = LocalRunner(jobs, device)

    def analyse(self, task: Task) -> TaskOutcome:
        from brats_viewer.workflows.batch.patient import analyse

        if task.place.resolve() in self._folders:
            return self._local.analyse(task)
        # Dask would take a named tuple for a task of its own.
        outcome = self._client.submit(partial(analyse, task, self._fingerprints), pure=False).result()
        return outcome or self._local.analyse(task)

    def close(self) -> None:
        self._client.close()
        self._local.close()
