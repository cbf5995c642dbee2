"""Run typst on one of the templates."""

import json
import re
import unicodedata
from functools import cache
from typing import Any

import typst

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.paths import RESOURCES

_SCRIPTS_OF_NOTO_SANS = ("LATIN", "GREEK", "CYRILLIC", "COMBINING", "MODIFIER")
_CJK_WORDS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH", "BOPOMOFO")


def typeset(template: str, content: dict[str, Any], ppi: float | None = None) -> tuple[bytes, list[bytes]]:
    """The PDF/A, and with `ppi` its pages as PNG."""
    inputs = {"content": json.dumps(_printable(content))}
    # The system's fonts are slow to list, so they are tried only for a script that the shipped font lacks.
    for system_fonts in (False, True):
        path = RESOURCES / "report" / f"{template}.typ"
        compiler = typst.Compiler(path, font_paths=_fonts(system_fonts), sys_inputs=inputs)
        try:
            # PDF/A refuses a character that no font has, where plain PDF would leave a blank in a patient's name.
            pdf = compiler.compile(pdf_standards="a-2b")
        except typst.TypstError as error:
            if "could not be displayed" not in (cause := error.message):
                raise
            continue
        assert isinstance(pdf, bytes)
        pages = compiler.compile(format="png", ppi=ppi) if ppi else None
        return pdf, [pages] if isinstance(pages, bytes) else pages or []
    _fonts.cache_clear()  # so that the font is found once it is installed
    raise InputError(_missing_font(cause))


def can_print(text: str) -> bool:
    """Whether the shipped font or an installed one has all of `text`."""
    try:
        source, inputs = b'#text(font: "Open Sans", sys.inputs.text)', {"text": text}
        typst.compile(source, sys_inputs=inputs, font_paths=_fonts(True), pdf_standards="a-2b")
    except typst.TypstError:
        return False
    return True


@cache
def _fonts(system_fonts: bool) -> typst.Fonts:
    return typst.Fonts(system_fonts, include_embedded_fonts=False, font_paths=[RESOURCES / "fonts"])


def _missing_font(cause: str) -> str:
    character = next((each for each in cause if not each.isascii()), "?")
    script = re.split("[ -]", unicodedata.name(character, ""))[0]
    if script in _CJK_WORDS:
        font, package = "Noto Sans CJK", "fonts-noto-cjk"
    elif unicodedata.category(character)[0] in "LM" and character != "?":
        font, package = (
            "Noto Sans" if script in _SCRIPTS_OF_NOTO_SANS else f"Noto Sans {script.title()}",
            "fonts-noto-core",
        )
    else:
        return (
            f"No installed font has a symbol in the report's text ({cause}). Remove it, or install Noto Sans Symbols."
        )
    return (
        f"The report needs a font for '{character}', and none is installed. Install {font} "
        f"(on Debian and Ubuntu: sudo apt-get install {package})."
    )


def _printable(value: Any) -> Any:
    """Control characters, and bytes of a file name that are not text, have no glyph in any font."""
    if isinstance(value, dict):
        return {key: _printable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(each) for each in value]
    if not isinstance(value, str) or (value.isascii() and value.isprintable()):
        return value
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") and c != "\n" else c for c in value).strip()
