"""How much work can run at once."""

import os


def usable_cores() -> int:
    """On a shared machine, a job is often confined to fewer than there are."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
