"""Fit smart click's perceptrons further, to simulated clicks."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from brats_viewer.editing.smart_click import Weights
from brats_viewer.training.click.lessons import Rows, lessons

_BATCH = 2048


def gather(mistakes: list[Path], weights: Weights, seed: int) -> dict[str, np.ndarray]:
    """Each network's rows, from the saved `mistakes` as `weights` correct them."""
    rows: Rows = {}
    for path in mistakes:
        for name, blocks in lessons(path, weights, seed).items():
            rows.setdefault(name, []).extend(blocks)
    return {name: np.concatenate(blocks) for name, blocks in rows.items()}


def fitted(weights: Weights, rows: dict[str, np.ndarray], task: str, steps: int, rate: float) -> Weights:
    """`weights`, with both stages of `task` trained on `rows` for `steps` steps at a learning rate of up to `rate`."""
    for name in (f"{task}.coarse", f"{task}.fine"):
        first, second, last = (nn.Linear(*weights[f"{name}.{layer}.weight"].shape[::-1]) for layer in (0, 2, 4))
        network = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), last)
        network.load_state_dict({key: torch.tensor(weights[f"{name}.{key}"]) for key in network.state_dict()})
        _train(network, torch.from_numpy(rows[name]), steps, rate)
        weights = weights | {f"{name}.{key}": tensor.numpy() for key, tensor in network.state_dict().items()}
    return weights


def _train(network: nn.Sequential, rows: torch.Tensor, steps: int, rate: float) -> None:
    """By cross-entropy, a proper score: trained for Dice, a network overshoots on masks that are nearly right."""
    features, answers, weights = rows.split([rows.shape[1] - 2, 1, 1], dim=1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps)
    generator = torch.Generator().manual_seed(0)
    batches = torch.multinomial(weights[:, 0], steps * _BATCH, replacement=True, generator=generator).split(_BATCH)
    # What describes the click is the same for all its voxels; noise keeps the network from recognising clicks by it.
    noise = torch.randn(8, _BATCH, features.shape[1], generator=generator) * 0.1 * features[::13].std(dim=0)
    for step, batch in enumerate(batches):
        logits = network(features[batch] + noise[step % len(noise)])
        loss = nn.functional.binary_cross_entropy_with_logits(logits, answers[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
