"""Progress on a terminal, and in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from brats_viewer.runtime.progress import Progress

_LOG_SECONDS = 15


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Where stderr is not a terminal, a line now and then takes the bar's place."""
    from tqdm import tqdm

    logged_at = float("-inf")

    def progress(stage: str, fraction: float) -> None:
        nonlocal logged_at
        if not bar.disable:
            bar.set_description_str(stage, refresh=False)
            if fraction < bar.n:
                bar.reset()
            bar.update(fraction - bar.n)
        elif time.monotonic() - logged_at > _LOG_SECONDS:
            print(f"{stage}: {fraction:.0%}", file=sys.stderr, flush=True)
            logged_at = time.monotonic()

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, disable=None, leave=False, miniters=0, bar_format=layout) as bar:
        yield progress


def tell(line: str) -> None:
    """Above the bar."""
    from tqdm import tqdm

    tqdm.write(line, file=sys.stderr)
