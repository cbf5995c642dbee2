"""The networks that a choice of model stands for."""

from typing import NamedTuple

from brats_viewer.segmentation.models.cards import Card
from brats_viewer.segmentation.models.library import installed_card


class Plan(NamedTuple):
    shares: list[Card]


def plan_for(model: str, device: str) -> Plan:
    return Plan([installed_card(model)])
