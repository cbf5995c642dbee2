"""DICOMweb through dicomweb-client: QIDO-RS, WADO-RS and STOW-RS."""

import logging
import re
import ssl
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import ParseError

import requests
from dicomweb_client import DICOMwebClient
from pydicom.datadict import tag_for_keyword
from pydicom.dataset import Dataset
from requests.adapters import HTTPAdapter

from brats_viewer.pacs.connection import UID_OF_LEVEL, Instance, Keep, Level, one_line
from brats_viewer.pacs.damage import DAMAGE, is_cut_off
from brats_viewer.pacs.errors import Busy, CutShort, PacsError, Refused
from brats_viewer.pacs.secrets import secret_of
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.tls import connection_error, tls_context

PAGE = 500
_ESCAPED = re.compile(r"[^\w.~*/:?-]+", re.ASCII)
_AS_STORED = (("application/dicom", "*"),)

# Their logs quote queries, and so patients' names.
for _library in ("dicomweb_client", "urllib3.connectionpool"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


class _Verifying(HTTPAdapter):
    """Trusts what the context trusts, as DIMSE does, in place of the list that comes with requests."""

    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context
        super().__init__()

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, **options, ssl_context=self._context)

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        conn.cert_reqs = "CERT_REQUIRED"


class _Session(requests.Session):
    """Escapes in a query only what has to be: Debian's Orthanc 1.10 takes %2A for three characters, not a wildcard."""

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        path, mark, query = str(request.url).partition("?")
        request.url = path + mark + re.sub("%(2A|2F|3A|3F)", lambda escape: unquote(escape[0]), query)
        return super().prepare_request(request)


class DicomWeb:
    parallel = 4

    def __init__(self, server: Server, secret: str | None = None) -> None:
        self._server, self._is_closed = server, False
        self._session = session = _Session()
        # Neither a proxy from the environment nor a redirection may lead to a host that the user has not set up.
        session.trust_env, session.max_redirects = False, 0
        session.headers["Accept-Encoding"] = "identity"  # on a hospital's network, packing takes longer than sending
        if server.is_encrypted:
            session.mount("https://", _Verifying(tls_context(server)))
        if server.login == "password":
            session.auth = (server.user.encode(), (secret or secret_of(server)).encode())  # type: ignore[assignment]
        elif server.login == "token":
            token = (secret or secret_of(server)).strip().removeprefix("Bearer ")
            if not (token.isascii() and token.isprintable()):
                raise PacsError(f"The token of {server.name} holds characters that no token has. Enter it again.")
            session.headers["Authorization"] = f"Bearer {token}"
        self._client = DICOMwebClient(server.url.rstrip("/"), session, timeout=server.timeout_s, permissive_uid=True)
        self._client.set_http_retry_params(retry=False)

    def echo(self) -> list[str]:
        with self._asking("the search"):
            self._page("STUDY", {"StudyInstanceUID": "2.25.0"}, ["StudyInstanceUID"], 0)
        return []

    def find(self, level: Level, match: Mapping[str, str], wanted: Collection[str]) -> Iterator[dict[str, str]]:
        matches = self._all_pages(level, match, wanted)
        if first := next(matches, None):
            yield first
            yield from matches
            return
        # A server that decodes no escapes finds no Müller. It is asked for M*ller, and the answers are sifted here.
        loose = {keyword: _ESCAPED.sub("*", value) for keyword, value in match.items()}
        patterns = {key: value.casefold().replace("[", "[[]") for key, value in match.items() if value != loose[key]}
        if level == "STUDY" and patterns and len("".join(loose.values()).replace("*", "")) >= 2:
            for found in self._all_pages(level, loose, wanted):
                if all(fnmatchcase(found[keyword].casefold(), pattern) for keyword, pattern in patterns.items()):
                    yield found

    def retrieve(self, study_uid: str, series_uid: str, modality: str, keep: Keep) -> int | None:
        with self._asking("the transfer"):
            for dataset in self._client.iter_series(_in_url(study_uid), _in_url(series_uid), _AS_STORED):
                if self._is_closed or is_cut_off(dataset):
                    raise connection_error(self._server)
                uids = (str(dataset[UID_OF_LEVEL[level]].value) for level in ("STUDY", "SERIES", "IMAGE"))
                keep(Instance(next(uids), next(uids), next(uids), dataset.buffer.getvalue()))
        return None

    def store(self, dataset: Dataset) -> None:
        with self._asking("storing"):
            answer = self._client.store_instances([dataset])
            for failed in answer.get("FailedSOPSequence") or ():
                raise Refused(f"{self._server} refused storing (status {failed.get('FailureReason') or 0:04X}).")
            stored = [each.get("ReferencedSOPInstanceUID") for each in answer.get("ReferencedSOPSequence") or ()]
        if dataset.SOPInstanceUID not in stored and not self._has(dataset):
            raise Refused(f"{self._server} did not confirm that it has stored it.")

    def close(self) -> None:
        self._is_closed = True
        self._session.close()

    def _has(self, dataset: Dataset) -> bool:
        with suppress(Refused):
            match = {keyword: str(dataset.get(keyword)) for keyword in UID_OF_LEVEL.values()}
            return {"SOPInstanceUID": dataset.SOPInstanceUID} in self.find("IMAGE", match, ["SOPInstanceUID"])
        return False

    def _all_pages(self, level: Level, match: Mapping[str, str], wanted: Collection[str]) -> Iterator[dict[str, str]]:
        # A server may cut its pages shorter than asked, so only one with nothing new is the last.
        seen: set[str] = set()
        offset, identity = 0, UID_OF_LEVEL[level]
        while not self._is_closed:
            with self._asking("the search"):
                page = self._page(level, match, wanted, offset)
            new = {found[identity]: found for found in page if found[identity] not in seen}
            if not new:
                if len(page) == PAGE:
                    raise CutShort(f"{self._server} has more matches than it gives.")
                return
            yield from new.values()
            seen |= new.keys()
            offset += len(page)

    def _page(
        self, level: Level, match: Mapping[str, str], wanted: Collection[str], offset: int
    ) -> list[dict[str, str]]:
        filters = dict(match)
        options: dict[str, Any] = {"limit": PAGE, "offset": offset, "fields": list(wanted), "search_filters": filters}
        if level == "STUDY":
            page = self._client.search_for_studies(**options)
        elif level == "SERIES":
            page = self._client.search_for_series(_in_url(filters.pop("StudyInstanceUID")), **options)
        else:
            within = _in_url(filters.pop("StudyInstanceUID")), _in_url(filters.pop("SeriesInstanceUID"))
            page = self._client.search_for_instances(*within, **options)
        found = [{keyword: _text(each, keyword) for keyword in wanted} for each in page]
        if found and not any(each[UID_OF_LEVEL[level]] for each in found):
            raise ValueError("JSON, but not of a search")
        return found

    @contextmanager
    def _asking(self, request: str) -> Iterator[None]:
        server = self._server
        not_dicomweb = f"{server} answered with something that is not DICOMweb. Check the URL."
        try:
            yield
        except requests.HTTPError as error:
            raise self._refusal(error.response, request) from None
        except requests.TooManyRedirects:
            raise PacsError(f"{server} redirects elsewhere, which is not followed. Set up the final URL.") from None
        except requests.JSONDecodeError:
            raise PacsError(not_dicomweb) from None
        except OSError as error:
            raise connection_error(server, error) from None
        except (*DAMAGE, ParseError):
            is_search = request == "the search"
            raise PacsError(not_dicomweb if is_search else f"The reply of {server} was empty or damaged.") from None

    def _refusal(self, response: requests.Response | None, request: str) -> PacsError:
        server, code = self._server, 0 if response is None else response.status_code
        if code == 401:
            cause = "needs a login" if server.login == "none" else f"does not accept the {server.login}"
            return PacsError(f"{server} {cause} (HTTP 401). Enter it in the server's settings.")
        if code in (429, 503):
            return Busy(f"{server} is busy (HTTP {code}). Try again later.")
        hint = " Check the URL." if code == 404 and request == "the search" else ""
        return Refused(f"{server} refused {request} (HTTP {code}).{hint}")


def _in_url(uid: str) -> str:
    if not all(part.isascii() and part.isdigit() for part in uid.split(".")):
        raise Refused("The server names a study or series by something that is no UID, so it cannot be asked for.")
    return uid


def _text(found: dict[str, Any], keyword: str) -> str:
    values = found.get(f"{tag_for_keyword(keyword):08X}", {}).get("Value") or ()
    texts = (next(iter(each.values()), "") if isinstance(each, dict) else each for each in values)
    names = (each["Alphabetic"] for each in values if isinstance(each, dict) and "Alphabetic" in each)
    return "\\".join(one_line(text) for text in (list(names) or texts) if text is not None)
