"""How much memory there is."""

import math
import os
import sys
from pathlib import Path


def memory_limit_bytes() -> float:
    """The most that this process could have. Unlimited on Windows, which refuses an allocation instead of killing."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), resource.getrlimit(resource.RLIMIT_AS)[0]]
    container = Path("/sys/fs/cgroup/memory.max")
    if os.access(container, os.R_OK) and (limit := container.read_text().strip()).isdigit():
        limits.append(int(limit))
    return min(limit for limit in limits if limit > 0)
