"""Which networks a choice of model stands for, on this device and with these sequences."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence
from brats_viewer.segmentation.models.cards import Card, Network, joint_sha256
from brats_viewer.segmentation.models.library import ACCURATE, AUTO, all_cards, installed_card

_NEED_EVERY_SEQUENCE = (Network.CASCADE, Network.MONAI)


@dataclass(frozen=True)
class Plan:
    """`card` is what was chosen, and `shares` the networks to average, with their shares of the vote."""

    card: Card
    shares: dict[Card, float]
    device: str

    @property
    def thorough(self) -> bool:
        return self.card.network is None

    @property
    def sha256(self) -> str:
        return joint_sha256([card.sha256 for card in self.shares]) if self.thorough else self.card.sha256

    @property
    def title(self) -> str:
        return (
            f"{self.card.title}: {' + '.join(card.name for card in self.shares)}" if self.thorough else self.card.title
        )


def plan_for(model: str, device: str, sequences: Collection[Sequence] = tuple(Sequence)) -> Plan:
    card = installed_card(default_on(device) if model == AUTO else model)
    missing = [sequence.title for sequence in Sequence if sequence not in sequences]
    if card.network is None:
        # Installing a model never changes what the default gives.
        members = [m for m in all_cards().values() if _can_vote(m, bool(missing)) and (m.ships or model != AUTO)]
        # Seeing one slice at a time, PixelNet is the weaker judge.
        votes = {member: 0.5 if member.network is Network.PIXELNET else 1 for member in members}
        return Plan(card, {member: vote / sum(votes.values()) for member, vote in votes.items()}, device)
    if missing and card.network in _NEED_EVERY_SEQUENCE:
        raise InputError(
            f"The model '{card.name}' needs all four sequences, and there is no {' and no '.join(missing)}. "
            "The default model works without."
        )
    return Plan(card, {card: 1}, device)


def default_on(device: str) -> str:
    return ACCURATE if device == "cuda" else Network.UNET


def _can_vote(card: Card, sequences_missing: bool) -> bool:
    if card.network is None or not card.is_installed or card.is_unproven:
        return False
    if sequences_missing and card.network in _NEED_EVERY_SEQUENCE:
        return False
    return card.network is not Network.MONAI or find_spec("monai") is not None
