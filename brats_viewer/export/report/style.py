"""How reports look. The window and the command line share the saved settings."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path

from brats_viewer.core.clinical import LONGEST_TEXT
from brats_viewer.core.errors import InputError
from brats_viewer.runtime.paths import data_folder

FORMAT_VERSION = 1
PAPERS = {"a4": "A4", "letter": "Letter"}
_LOGO_PIXELS = (900, 300)


@dataclass(frozen=True)
class ReportStyle:
    """`logo` is a PNG, or empty. `appendix` adds the radiomics values. `deidentify` is never saved."""

    paper: str = "a4"
    institution: str = ""
    logo: bytes = field(default=b"", repr=False)
    deidentify: bool = False
    appendix: bool = True

    def __post_init__(self) -> None:
        if self.paper not in PAPERS:
            raise InputError(f"The paper '{self.paper}' is not one of {', '.join(PAPERS)}.")
        if len(self.institution) > LONGEST_TEXT:
            raise InputError(f"The institution's name can have at most {LONGEST_TEXT} characters.")


PLAIN_STYLE = ReportStyle()


def chosen_style(
    paper: str | None = None,
    institution: str | None = None,
    logo: Path | str | None = None,
    deidentify: bool = False,
    appendix: bool | None = None,
) -> ReportStyle:
    """The saved settings, but for what is given. The arguments are `ReportStyle`'s, with `logo` a picture's file."""
    saved = _saved_style()
    return replace(
        saved,
        paper=paper or saved.paper,
        institution=saved.institution if institution is None else institution,
        logo=saved.logo if logo is None else read_logo(Path(logo)),
        deidentify=deidentify,
        appendix=saved.appendix if appendix is None else appendix,
    )


def save_style(style: ReportStyle) -> None:
    content = {
        "paper": style.paper,
        "institution": style.institution,
        "logo": b64encode(style.logo).decode(),
        "appendix": style.appendix,
    }
    try:
        _path().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        _path().write_text(json.dumps({"format_version": FORMAT_VERSION, **content}))
    except OSError as error:
        raise InputError(f"The report's settings cannot be saved: {error.strerror}.") from error


def read_logo(path: Path) -> bytes:
    """As a small PNG, without the file's metadata."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path.expanduser(), formats=("PNG", "JPEG")) as image:
            image.thumbnail(_LOGO_PIXELS)
            logo = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is not a PNG or JPEG picture of a usual size"
        raise InputError(f"The logo {path} cannot be used: {cause}.") from error
    logo.info.clear()
    logo.save(encoded := BytesIO(), "PNG")
    return encoded.getvalue()


def _saved_style() -> ReportStyle:
    with suppress(OSError, ValueError, KeyError, TypeError, InputError):
        stored = json.loads(_path().read_bytes())
        return ReportStyle(
            stored["paper"], stored["institution"], b64decode(stored["logo"]), appendix=stored.get("appendix", True)
        )
    return PLAIN_STYLE


def _path() -> Path:
    return data_folder() / "report.json"
