"""The 3D CNNs of Suter et al. Their text gives the layout; the numbers of filters and the kernels' sizes are ours."""

from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from brats_viewer.survival.cnn import Convolutions
from brats_viewer.survival.images import CUBE_MM, Convolution, convolved_size
from brats_viewer.survival.predictor import Fit, Weights
from brats_viewer.training.survival.folds import stratified_folds
from brats_viewer.training.survival.methods.targets import day_targets, dense_weights
from brats_viewer.training.survival.metrics import spearman
from brats_viewer.training.survival.patients import Patients

EPOCHS = 30
_BATCH, _LEARNING_RATE = 4, 1e-5


_CNN1 = tuple(Convolution(filters, 3, 1, pool) for filters in (8, 16, 32, 48, 64) for pool in (1, 2))
_CNN2 = (Convolution(16, 7, 2, 2), Convolution(32, 5, 1, 2), Convolution(32, 3, 1, 2))


class SurvivalCnn(nn.Module):
    """Clinical values join the convolutions' output on its way into the first dense layer."""

    def __init__(self, plan: tuple[Convolution, ...], hidden: tuple[int, ...], side: int, clinical: int) -> None:
        super().__init__()
        self.side, self.convolutions = side, Convolutions(plan)
        widths = [convolved_size(plan, side) + clinical, *hidden, 1]
        self.dense = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(widths))
        for name, parameter in self.named_parameters():
            if name.endswith("weight"):
                nn.init.kaiming_normal_(parameter)  # torch's default fades to nothing over CNN1's ten layers

    def forward(self, images: torch.Tensor, clinical: torch.Tensor) -> torch.Tensor:
        x = torch.cat([self.convolutions(images), clinical], dim=1)
        for layer in self.dense[:-1]:
            x = nn.functional.dropout(layer(x).relu(), 0.2, self.training)
        return self.dense[-1](x)[:, 0]

    def weights(self) -> Weights:
        """As a model's file holds them."""
        state = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        dense = range(len(self.dense))
        weights = dense_weights(
            [state[f"dense.{n}.weight"].T for n in dense], [state[f"dense.{n}.bias"] for n in dense]
        )
        return weights | self.convolutions.weights() | {"voxel_mm": np.array([CUBE_MM // self.side])}


def fit_cnn1(patients: Patients, seed: int) -> Fit:
    return _train(_CNN1, (128,), patients, seed)


def fit_cnn2(patients: Patients, seed: int) -> Fit:
    return _train(_CNN2, (2048, 384), patients, seed)


def fit_extractor(patients: Patients, seed: int) -> Weights:
    """CNN2 with dense layers of 100 and 20, whose activations are the deep features."""
    return _train(_CNN2, (100, 20), patients.columns(()), seed).weights


def _train(plan: tuple[Convolution, ...], hidden: tuple[int, ...], patients: Patients, seed: int) -> Fit:
    """The epoch is chosen by Spearman's coefficient on a fifth of the training patients, who are kept aside."""
    dead = patients.rows(patients.died)
    values, standard_days, scale = day_targets(dead)
    images, clinical, days = (torch.as_tensor(a, dtype=torch.float32) for a in (dead.images, values, standard_days))
    aside = torch.from_numpy(stratified_folds(dead, 5, seed) == 0)
    learning, judging = torch.where(~aside)[0], torch.where(aside)[0]
    torch.manual_seed(seed)
    network = SurvivalCnn(plan, hidden, images.shape[1], clinical.shape[1])
    optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, fused=True)
    best, best_score = network, -np.inf
    for _ in range(EPOCHS):
        network.train()
        for batch in learning[torch.randperm(len(learning))].split(_BATCH):
            nn.functional.mse_loss(network(images[batch], clinical[batch]), days[batch]).backward()
            optimiser.step()
            optimiser.zero_grad()
        network.eval()
        with torch.no_grad():
            predicted = torch.cat([network(images[batch], clinical[batch]) for batch in judging.split(_BATCH)])
        if (score := spearman(predicted.numpy(), days[judging].numpy())) > best_score:
            best, best_score = deepcopy(network), score
    return Fit("dense", best.weights() | scale)
