"""TLS for both protocols, and the words for a connection that fails. Certificates are always verified."""

import socket
import ssl

from brats_viewer.pacs.errors import PacsError
from brats_viewer.pacs.server import Server


def tls_context(server: Server, receiving: bool = False) -> ssl.SSLContext:
    """For calling `server` or, when `receiving`, for being called by it."""
    purpose = ssl.Purpose.CLIENT_AUTH if receiving else ssl.Purpose.SERVER_AUTH
    try:
        context = ssl.create_default_context(purpose, cafile=server.ca_file or None)
        if receiving and not server.ca_file:
            context.load_default_certs(purpose)
        if server.certificate_file:
            # Without a password OpenSSL would ask for one on the terminal.
            context.load_cert_chain(server.certificate_file, server.key_file or None, password="")
    except OSError as error:
        raise PacsError(
            f"The certificate files of {server.name} cannot be used. They have to be PEM files that can be read, "
            "and the key has to be the certificate's own, without a passphrase."
        ) from error
    context.verify_mode = ssl.CERT_REQUIRED
    return context


def connection_error(server: Server, error: BaseException | None = None) -> PacsError:
    """Names the first cause behind `error` that is known. Libraries' own messages are left out: they quote queries."""
    while error:
        if isinstance(error, ssl.SSLCertVerificationError):
            return PacsError(
                f"The certificate of {server} is not trusted: {error.verify_message.rstrip('.')}. Nothing was sent "
                "to it. If your hospital issues its own certificates, give its authority's file in the settings."
            )
        if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
            return PacsError(
                f"TLS with {server} failed ({error.reason}). Check the port and this computer's certificate."
            )
        if isinstance(error, socket.gaierror):
            return PacsError(f"The host of {server} is not known. Check its spelling, and the network.")
        if isinstance(error, ConnectionRefusedError):
            return PacsError(f"{server} cannot be reached: the connection was refused. Check its address and port.")
        if isinstance(error, TimeoutError):
            return PacsError(f"{server} timed out: it did not answer within {server.timeout_s:g} s.")
        if type(error) is OSError and error.strerror:
            return PacsError(f"{server} cannot be reached: {error.strerror}.")
        error = error.__cause__ or error.__context__
    return PacsError(f"The connection to {server} was dropped before it had answered in full.")
