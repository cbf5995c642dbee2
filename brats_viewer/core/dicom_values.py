"""Dates and names, from DICOM's forms."""

import re
from datetime import date


def as_date(value: object) -> date | None:
    """From year, month and day, with or without separators."""
    try:
        return date.fromisoformat(re.sub(r"\D", "", str(value)))
    except ValueError:
        return None


def person_name(name: str) -> str:
    """'Family, Given' from a `name` such as Family^Given, in the first of its scripts."""
    family, _, given = next(filter(None, name.split("=")), "").partition("^")
    return ", ".join(filter(None, [family.strip(), " ".join(given.replace("^", " ").split())]))
