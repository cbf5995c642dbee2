"""What goes wrong with a server."""

from brats_viewer.core.errors import InputError


class PacsError(InputError):
    """The message names the server and the cause, and no patient."""


class Refused(PacsError):
    """The server is there and declines this one request, so others may still succeed."""


class Busy(PacsError):
    """The server takes no more connections for now."""


class CutShort(PacsError):
    """The server has more matches than it gives."""
