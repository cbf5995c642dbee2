"""Small parts of sentences."""

from collections.abc import Sequence


def lower_bound(amount: str, is_one: bool) -> str:
    """`amount`, which has its unit, marked as the least that there is if it `is_one`."""
    return f"at least {amount.replace('< 0.1', '0.0')}" if is_one else amount


def millilitres(volume_ml: float) -> str:
    return "< 0.1 mL" if 0 < volume_ml < 0.1 else f"{volume_ml:.1f} mL"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def listed(words: Sequence[str]) -> str:
    """Such as 'a, b and c'."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
