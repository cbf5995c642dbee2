"""What one check tells."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """With a `limit` the program works but for one thing; a `problem` stops its main job."""

    text: str
    state: Literal["ok", "limit", "problem"] = "ok"
