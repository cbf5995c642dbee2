"""The servers that the user has set up. No other is ever contacted."""

from collections.abc import Iterable
from pathlib import Path

from brats_viewer.core.errors import InputError
from brats_viewer.pacs import secrets
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.stored import changing, pacs_folder, read_stored, write_stored

FORMAT_VERSION = 1

_STORED = (
    *("name", "host", "port", "ae_title", "own_ae_title", "move_port", "tls", "url", "login", "user", "plain_login"),
    *("ca_file", "certificate_file", "key_file", "timeout_s"),
)


def list_servers() -> list[Server]:
    return read_stored(
        _path(),
        FORMAT_VERSION,
        lambda stored: [Server(**{key: each[key] for key in _STORED}) for each in stored["servers"]],
        [],
    )


def find_server(name: str) -> Server:
    """By its `name`, in any case."""
    servers = list_servers()
    for server in servers:
        if server.name.casefold() == name.strip().casefold():
            return server
    known = f"There are: {', '.join(server.name for server in servers)}." if servers else "None is set up."
    raise InputError(f"There is no server '{name}'. {known} Add one with 'brats-viewer pacs add'.")


def add_server(server: Server, secret: str | None = None, replacing: str | None = None) -> None:
    """Store `server`, in place of the one named `replacing`, and put its password or token `secret` in the keyring.

    Without a `secret` the earlier one stays, unless the address or the user has changed.
    """
    server.check()
    with changing(_path()):
        servers = list_servers()
        earlier = next((each for each in servers if each.name.casefold() == (replacing or "").casefold()), None)
        if any(each.name.casefold() == server.name.casefold() for each in servers if each is not earlier):
            raise InputError(
                f"There is a server '{server.name}' already. Choose another name, or replace it (--replace)."
            )
        if server.login != "none":
            secrets.store_secret(server, secret or secrets.secret_of(server))
        kept = [server if each is earlier else each for each in servers] if earlier else [*servers, server]
        _write(kept)
        if earlier:
            secrets.forget_secret(earlier, kept)


def remove_server(name: str) -> None:
    with changing(_path()):
        server = find_server(name)
        kept = [each for each in list_servers() if each != server]
        _write(kept)
        secrets.forget_secret(server, kept)


def _write(servers: Iterable[Server]) -> None:
    encoded = [{key: getattr(server, key) for key in _STORED} for server in servers]
    write_stored(_path(), FORMAT_VERSION, {"servers": encoded})


def _path() -> Path:
    return pacs_folder() / "servers.json"
