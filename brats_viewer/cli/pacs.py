"""`brats-viewer pacs`: set up servers, and find, fetch and send studies."""

import argparse
import getpass
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from brats_viewer.cli.parsers import command_parser
from brats_viewer.cli.progress_bar import progress_bar
from brats_viewer.core.errors import InputError
from brats_viewer.pacs import cache, search
from brats_viewer.pacs.fetching import fetch_series
from brats_viewer.pacs.sent_log import all_sent
from brats_viewer.pacs.server import OWN_AE_TITLE, Server
from brats_viewer.pacs.server_list import add_server, find_server, list_servers, remove_server


def main(words: list[str]) -> int:
    parser = command_parser("pacs", "Fetch from and send to a PACS. Only servers that you have added are contacted.")
    parser.set_defaults(run=_list)
    commands = parser.add_subparsers(metavar="COMMAND")

    def command(run: object, name: str, description: str, of_server: bool = True) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=description, description=description)
        made.set_defaults(run=run)
        if of_server:
            made.add_argument("name", metavar="NAME", help="your name for the server")
        return made

    _add_settings(command(_add, "add", "set up a server, by DIMSE or DICOMweb"))
    command(_list, "list", "the servers that are set up", of_server=False)
    command(_test, "test", "see whether a server answers")
    command(_remove, "remove", "forget a server, with its password or token")

    finding = command(_find, "find", "list the studies that match; * stands for any characters")
    finding.add_argument("--patient-id", metavar="ID", default="")
    finding.add_argument("--name", "--patient-name", dest="patient", metavar="FAMILY[,GIVEN]", default="")
    finding.add_argument("--accession", metavar="NUMBER", default="")
    finding.add_argument("--date", default="", help="2024-03-05, or a range: 2024-01-01..2024-06-30")

    command(_series, "series", "list a study's series").add_argument("study", metavar="STUDY_UID")

    getting = command(_get, "get", "fetch a study into a folder; run it again to resume")
    getting.add_argument("studies", metavar="STUDY_UID", nargs="+")
    getting.add_argument("--out", metavar="DIR", type=Path, required=True)
    which = getting.add_mutually_exclusive_group()
    which.add_argument("--needed", action="store_true", help="only what may be a T1, T1c, T2 or FLAIR, as the window")
    which.add_argument("--series", metavar="NUMBER", type=int, nargs="+", help="only these")

    sending = command(_send, "send", "send DICOM files, or those in folders; run it again to resume")
    sending.add_argument("paths", metavar="PATH", type=Path, nargs="+")
    sending.add_argument("--preliminary", action="store_true", help="also send results that are not signed off")
    sending.add_argument("--yes", action="store_true", help="on a terminal, do not ask after the summary")

    command(_sent, "sent", "the record of what was sent", of_server=False)
    caching = command(_cache, "cache", "how much the studies opened in the window take", of_server=False)
    caching.add_argument("--limit", metavar="GB", type=float)
    caching.add_argument("--clear", action="store_true", help="remove all that no unsigned or open case needs")

    arguments = parser.parse_args(words)
    arguments.run(arguments)
    return 0


def _add_settings(parser: argparse.ArgumentParser) -> None:
    dimse = parser.add_argument_group("DIMSE")
    dimse.add_argument("--host", default="")
    dimse.add_argument("--port", type=int, default=0)
    dimse.add_argument("--ae-title", metavar="TITLE", default="", help="the server's")
    dimse.add_argument("--own-ae-title", metavar="TITLE", default=OWN_AE_TITLE, help=f"by default {OWN_AE_TITLE}")
    dimse.add_argument(
        "--move-port", metavar="PORT", type=int, default=0, help="fetch by C-MOVE to this port, not by C-GET"
    )
    dimse.add_argument("--tls", action="store_true")
    web = parser.add_argument_group("DICOMweb", "A password or token is asked for, or read from standard input.")
    web.add_argument("--url", default="")
    login = web.add_mutually_exclusive_group()
    login.add_argument("--user", default="", help="log in with a password")
    login.add_argument("--ask-token", action="store_true", help="log in with a bearer token")
    web.add_argument("--plain-login", action="store_true", help="allow a login over http://, where others can read it")
    parser.add_argument("--ca-file", metavar="PEM", help="the authority to trust, in place of the system's")
    parser.add_argument("--certificate", metavar="PEM", help="this computer's, if the server asks for one")
    parser.add_argument("--key", metavar="PEM", help="its key, unless that is in the same file")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=Server.timeout_s)
    parser.add_argument("--replace", action="store_true", help="replace the server of that name")


def _add(given: argparse.Namespace) -> None:
    def file(path: str | None) -> str:
        return str(Path(path).expanduser().absolute()) if path else ""

    server = Server(
        name=given.name.strip(),
        host=given.host.strip(),
        port=given.port,
        ae_title=given.ae_title.strip(),
        own_ae_title=given.own_ae_title.strip(),
        move_port=given.move_port,
        tls=given.tls,
        url=given.url.strip().rstrip("/"),
        login="token" if given.ask_token else "password" if given.user else "none",
        user=given.user,
        plain_login=given.plain_login,
        ca_file=file(given.ca_file),
        certificate_file=file(given.certificate),
        key_file=file(given.key),
        timeout_s=given.timeout,
    )
    server.check()
    is_repeat = server in list_servers()
    add_server(server, _secret(server), server.name if given.replace or is_repeat else None)
    print(f"Added {server}. Try it with 'brats-viewer pacs test {server.name}'.")


def _secret(server: Server) -> str | None:
    if server.login == "none":
        return None
    prompt = f"{server.login.capitalize()} for {server.name}: "
    if secret := getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n"):
        return secret
    raise InputError(f"No {server.login} was given. Type it when asked, or pass it on standard input.")


def _list(_: argparse.Namespace) -> None:
    rows = [
        (each.name, each.address, each.protocol, "yes" if each.is_encrypted else "no", each.user or each.login)
        for each in list_servers()
    ]
    _table(("name", "address", "protocol", "encrypted", "login"), rows, "No server is set up. See 'pacs add --help'.")


def _test(given: argparse.Namespace) -> None:
    print(search.echo(find_server(given.name)))


def _remove(given: argparse.Namespace) -> None:
    remove_server(given.name)
    print(f"Removed {given.name}.")


def _find(given: argparse.Namespace) -> None:
    query = search.Query(given.patient, given.patient_id, given.accession, given.date)
    matches = search.find_studies(find_server(given.name), query)
    _table((*search.STUDY_COLUMNS, "Study UID"), [(*s.cells(), s.uid) for s in matches.studies], "No study matches.")
    if not matches.is_complete:
        print(search.MORE_MATCHES, file=sys.stderr)


def _series(given: argparse.Namespace) -> None:
    from brats_viewer.workflows.from_pacs import why_not_needed

    listed = search.find_series(find_server(given.name), given.study)
    _table((*search.SERIES_COLUMNS, "Left out by --needed"), [(*s.cells(), why_not_needed(s) or "") for s in listed])


def _get(given: argparse.Namespace) -> None:
    server = find_server(given.name)
    if given.needed:
        from brats_viewer.workflows.from_pacs import examination_of

        listed = [
            each for uid in given.studies for each in examination_of(server, search.find_study(server, uid)).needed
        ]
    else:
        listed = [each for uid in given.studies for each in search.find_series(server, uid)]
    if missing := set(given.series or ()) - {each.number for each in listed}:
        raise InputError(f"The study has no series {min(missing)}. 'brats-viewer pacs series' lists them.")
    series = [each for each in dict.fromkeys(listed) if not given.series or each.number in given.series]
    if not series:
        raise InputError("No series of this study looks like a T1, T1c, T2 or FLAIR. Choose some with --series.")
    with progress_bar() as progress:
        fetch_series(server, series, given.out.expanduser(), progress)
    print(f"{len(series)} series from {server.name} in {given.out}")


def _send(given: argparse.Namespace) -> None:
    from brats_viewer.pacs.outgoing import objects_in, summary
    from brats_viewer.pacs.sending import Unsigned, send

    server, objects = find_server(given.name), objects_in(path.expanduser() for path in given.paths)
    print(*summary(server, objects), sep="\n", flush=True)
    if not given.preliminary and any(each.preliminary for each in objects):
        raise Unsigned
    if sys.stdin.isatty() and not given.yes and input("Send? [y/N] ").strip().casefold() not in ("y", "yes"):
        raise InputError("Nothing was sent.")
    with progress_bar() as progress:
        receipt = send(server, objects, progress, preliminary=given.preliminary)
    print("", *receipt.lines(), sep="\n", flush=True)
    if receipt.failures:
        count, cause = f"{len(receipt.failures)} of {len(objects)}", next(iter(receipt.failures.values()))
        raise InputError(f"{count} objects were not stored. {cause} The same command sends only what is missing.")


def _sent(_: argparse.Namespace) -> None:
    rows = []
    for _key, alike in groupby(all_sent(), lambda sent: (sent.address, sent.series_uid, sent.failure)):
        first, *others = alike
        outcome = f"NOT stored. {first.failure}" if first.failure else "stored"
        rows.append((first.time, first.server, first.study_uid, first.title, str(1 + len(others)), outcome))
    _table(("time", "server", "study", "series", "objects", "outcome"), rows, "Nothing has been sent.")


def _cache(given: argparse.Namespace) -> None:
    from brats_viewer.workflows.from_pacs import trim_cache

    if given.limit is not None:
        cache.set_limit(given.limit)
    if given.limit is not None or given.clear:
        trim_cache(everything=given.clear)
    print(f"The cache holds {cache.used_gb():.2f} GB, and its limit is {cache.read_index().limit_gb:g} GB.")
    print(cache.WHAT_STAYS)


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]], if_empty: str = "") -> None:
    if not rows:
        print(if_empty)
        return
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    for row in ([title.lower() for title in titles], *rows):
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
