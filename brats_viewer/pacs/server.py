"""A server's settings, and what is wrong with them."""

import ipaddress
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from brats_viewer.core.errors import InputError

OWN_AE_TITLE = "BRATSVIEWER"
LOGINS = ("none", "password", "token")


@dataclass(frozen=True)
class Server:
    """A DICOMweb server has a `url`; a DIMSE server has a `host`, a `port` and an `ae_title`.

    With a `move_port`, series come by C-MOVE to `own_ae_title` on that port; otherwise by C-GET. `login` is one of
    `LOGINS`, and `plain_login` allows it without encryption. `ca_file` replaces the system's authorities.
    `certificate_file` and `key_file` identify this computer. `timeout_s` is the longest silence to put up with.
    """

    name: str
    host: str = ""
    port: int = 0
    ae_title: str = ""
    own_ae_title: str = OWN_AE_TITLE
    move_port: int = 0
    tls: bool = False
    url: str = ""
    login: str = "none"
    user: str = ""
    plain_login: bool = False
    ca_file: str = ""
    certificate_file: str = ""
    key_file: str = ""
    timeout_s: float = 30.0

    @property
    def address(self) -> str:
        return self.url or f"{self.ae_title} at {self.host}:{self.port}"

    @property
    def protocol(self) -> str:
        return "DICOMweb" if self.url else "DIMSE, C-MOVE" if self.move_port else "DIMSE, C-GET"

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.url).scheme == "https" if self.url else self.tls

    def __str__(self) -> str:
        return f"{self.name} ({self.address})"

    def check(self) -> None:
        """Raises `InputError`, naming the first setting that cannot work."""
        if not (self.name.strip() and self.name.isprintable()):
            raise InputError("Give the server a name.")
        if self.url:
            self._check_dicomweb()
        else:
            self._check_dimse()
        if not 0 < self.timeout_s <= 3600:
            raise InputError("The time-out has to be more than 0 and at most 3600 seconds.")
        for file in filter(None, (self.ca_file, self.certificate_file, self.key_file)):
            if not self.is_encrypted:
                raise InputError("Certificates are only used with TLS, or with a URL that starts with https://.")
            if not Path(file).is_file():
                raise InputError(f"{file} does not exist.")

    def _check_dimse(self) -> None:
        if not (self.host and self.port and self.ae_title):
            raise InputError("A DIMSE server needs a host, a port and an AE title, and a DICOMweb server a URL.")
        if not _is_host(self.host):
            raise InputError("The host has to be a computer's name or address alone, such as pacs.example.org.")
        if not (0 < self.port < 65536 and 0 <= self.move_port < 65536):
            raise InputError("A port is a number from 1 to 65535.")
        for title in (self.ae_title, self.own_ae_title):
            if not (re.fullmatch(r"[ -\[\]-~]{1,16}", title) and title.strip()):
                raise InputError(f"'{title}' is no AE title: that has 1 to 16 ASCII characters, and no backslash.")
        if self.login != "none":
            raise InputError("Passwords and tokens are for DICOMweb. A DIMSE server knows this computer's AE title.")
        if self.tls and self.move_port and not self.certificate_file:
            raise InputError("To receive a move over TLS, this computer needs a certificate of its own.")

    def _check_dicomweb(self) -> None:
        # The URL is never quoted: it may hold a password.
        if self.host or self.port or self.ae_title or self.move_port:
            raise InputError("Give either a URL, or a host with its ports and AE title, not both.")
        if re.search("[@?#]", self.url):
            raise InputError("The URL may hold no user, password or query. Set up the login separately.")
        try:
            parts = urlsplit(self.url)
            is_sound = self.url.startswith(("http://", "https://")) and parts.port != 0
        except ValueError:
            is_sound = False
        if not (is_sound and parts.hostname and _is_host(parts.hostname)):
            raise InputError("The URL has to look like https://pacs.example.org/dicom-web.")
        if self.tls and not self.is_encrypted:
            raise InputError("For TLS, start the URL with https://.")
        if self.login not in LOGINS or (self.login == "password") != bool(self.user):
            raise InputError("A login is a user with a password, or a token alone.")
        if self.login != "none" and not (self.is_encrypted or self.plain_login or _is_this_computer(parts.hostname)):
            raise InputError(
                f"Over http:// anyone on the network could read the {self.login}. Use https://, "
                "or allow an unencrypted login (--plain-login)."
            )


def _is_host(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return bool(re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", text, re.ASCII))
    return True


def _is_this_computer(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
