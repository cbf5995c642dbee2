"""Passwords and tokens. They live in the system's keyring and nowhere else."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from brats_viewer.core.errors import InputError
from brats_viewer.pacs.server import Server

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "brats-viewer"


def secret_of(server: Server) -> str:
    with _keyring() as keyring:
        secret = keyring.get_password(_SERVICE, _account(server))
    if not secret:
        raise InputError(f"The keyring has no {server.login} for {server}. Enter it in the server's settings.")
    return secret


def store_secret(server: Server, secret: str) -> None:
    with _keyring() as keyring:
        keyring.set_password(_SERVICE, _account(server), secret)


def forget_secret(server: Server, remaining: Iterable[Server]) -> None:
    """Unless one of the `remaining` servers shares the login. A keyring that is out of reach stops nothing."""
    if server.login != "none" and _account(server) not in map(_account, remaining):
        with suppress(InputError), _keyring() as keyring:
            keyring.delete_password(_SERVICE, _account(server))


def keyring_name() -> str:
    """Raises `InputError` if there is none that is safe."""
    with _keyring() as keyring:
        return keyring.name


def _account(server: Server) -> str:
    """By address, so that a secret never follows a name to another server."""
    return f"{server.user or server.login} at {server.address}"


@contextmanager
def _keyring() -> Iterator["KeyringBackend"]:
    import keyring
    from keyring.errors import KeyringError

    try:
        backend = keyring.get_keyring()
        # Those that keep secrets in a plain file, and the one that stands for none, rank below 1.
        safe = [each for each in getattr(backend, "backends", [backend]) if each.priority >= 1]
        if not safe:
            raise InputError(
                "This computer has no keyring, and passwords and tokens are kept nowhere else. "
                "On Linux, install and unlock GNOME Keyring or KWallet."
            )
        yield safe[0]
    except KeyringError as error:
        raise InputError("The system's keyring is locked, or has refused. Unlock it and try again.") from error
