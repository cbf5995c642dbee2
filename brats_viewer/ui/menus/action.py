"""One entry of the action table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    """Without `enabled`, an action needs an open patient. `submenu` groups it within its menu."""

    name: str
    title: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    enabled: Callable[[], object] | None = None
    checked: Callable[[], bool] | None = None
    submenu: str | None = None


SEPARATOR = None
Menu = Iterator[Action | None]


def always() -> bool:
    return True
