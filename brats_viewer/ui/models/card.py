"""A model's card, as the window shows it."""

from html import escape

from brats_viewer.segmentation.models.cards import Card
from brats_viewer.ui import theme


def card_html(card: Card) -> str:
    facts = "".join(
        f'<tr><td width="100" style="color: {theme.QUIET}">{heading}</td><td>{escape(text)}</td></tr>'
        for heading, text in card.facts().items()
    )
    caution = ""
    if not card.is_installed:
        caution = f"Not installed. {card.how_to_get}"
    elif card.is_unproven:
        caution = "It has not been shown to work on new patients."
    parts = [
        f"<h3>{escape(card.title)}</h3>",
        caution and f'<p style="color: {theme.WARNING}">{escape(caution)}</p>',
        f'<table cellspacing="0" cellpadding="3">{facts}</table>',
    ]
    if card.dice:
        rows = [_row("Dice by patient", ["Whole tumour", "Core", "Enhancing"], theme.QUIET)]
        rows += [_row(patient, [f"{score:.3f}" for score in dice], theme.TEXT) for patient, dice in card.dice.items()]
        parts.append(f'<table cellspacing="0" cellpadding="2" style="margin-top: 10px">{"".join(rows)}</table>')
    return "".join(parts)


def _row(first: str, cells: list[str], colour: str) -> str:
    others = "".join(f'<td width="90" align="right">{cell}</td>' for cell in cells)
    return f'<tr style="color: {colour}"><td width="170">{escape(first)}</td>{others}</tr>'
