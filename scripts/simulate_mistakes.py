"""Mistakes for smart click to learn from: simulate_mistakes.py PACK_FOLDER OUT_FOLDER

The shipped U-Net knows its training patients by heart, so its probabilities there are more telling than on any new
patient. The mistakes come instead from an apprentice: a narrow U-Net, trained too briefly to learn them by heart.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.labels import LABELS
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.segmentation.networks import unet
from brats_viewer.training.segmentation.pack import read_packed

APPRENTICE_WIDTHS = (32, 48, 64, 64)
STEPS, BATCH, PATCH_MM = 2400, 4, 64
VARIANTS = 12
MARGIN_MM = 20

Random = np.random.Generator


def read_patient(path: Path) -> np.ndarray:
    """(6, x, y, z): four images standardised over the brain, the brain, and the experts' labels."""
    study, labels = read_packed(path)
    brain, images = study.brain, (scan.array for scan in study.scans.values())
    standardised = [(image - image[brain].mean()) / image[brain].std() * brain for image in images]
    return np.array([*standardised, brain, labels], np.float16)


def random_patch(patient: np.ndarray, tumour: np.ndarray, random: Random) -> torch.Tensor:
    shape = np.array(patient.shape[1:])
    centre = random.choice(tumour) + random.integers(-24, 25, 3) if random.random() < 0.85 else random.integers(shape)
    corner = np.clip(centre - PATCH_MM // 2, 0, shape - PATCH_MM)
    patch = torch.from_numpy(patient[:, *map(slice, corner, corner + PATCH_MM)].copy()).float()
    patch[:4] = (patch[:4] * (1 + 0.1 * torch.randn(4, 1, 1, 1)) + 0.1 * torch.randn(4, 1, 1, 1)) * patch[4]
    return patch.flip([axis for axis in (1, 2, 3) if random.random() < 0.5])


def train_apprentice(patients: list[np.ndarray], random: Random) -> unet.UNet:
    network = unet.UNet(APPRENTICE_WIDTHS).to(memory_format=torch.channels_last_3d)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=STEPS, pct_start=0.1)
    tumours = [np.argwhere(patient[5])[::50] for patient in patients]
    for _ in range(STEPS):
        drawn = random.integers(len(patients), size=BATCH)
        batch = torch.stack([random_patch(patients[index], tumours[index], random) for index in drawn])
        labels = batch[:, 5]
        regions = torch.stack([labels > 0, (labels == 1) | (labels == 4), labels == 4], dim=1).float()
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(batch[:, :4]).float()
        chances, voxels = logits.sigmoid(), (2, 3, 4)
        dice = (2 * (chances * regions).sum(voxels) + 20) / ((chances.square() + regions).sum(voxels) + 20)
        optimiser.zero_grad()
        (1 - dice.mean() + 2 * functional.binary_cross_entropy_with_logits(logits, regions)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        schedule.step()
    return network.eval()


@torch.inference_mode()
def mistake(patient: np.ndarray, networks: list[unet.UNet], random: Random) -> np.ndarray:
    """(8, x, y, z) uint8 around the tumour: four images as 80 + 20 z, three probabilities, and the right labels."""
    zoom = random.choice([1, random.uniform(0.45, 1.1)])  # the training patients have no very small tumours
    crop = patient[:, *grown(bounding_box(patient[5]), round(MARGIN_MM / zoom), patient.shape[1:])]
    stack = np.concatenate([crop[:5], [crop[5] == label for label in LABELS]], dtype=np.float32)
    stack = functional.interpolate(torch.from_numpy(stack)[None], scale_factor=zoom, mode="trilinear")[0]
    stack = stack.flip([axis for axis in (1, 2, 3) if random.random() < 0.5])
    images, brain, labels = stack[:4], stack[4] > 0.5, np.array(LABELS, np.uint8)[stack[5:].numpy().argmax(axis=0)]
    images = (images * (1 + 0.15 * torch.randn(4, 1, 1, 1)) + 0.15 * torch.randn(4, 1, 1, 1)) * brain

    padded = functional.pad(images, [n for side in brain.shape[::-1] for n in (0, -side % unet.SIDE_MULTIPLE)])
    with torch.autocast("cpu", torch.bfloat16):
        apprentice, master = (network(padded[None])[0, :, *map(slice, brain.shape)].float() for network in networks)
    # A little of the shipped network gives the finer mistakes of a good outline too.
    logits = torch.lerp(apprentice, master, random.uniform(0, 0.35))
    if random.random() < 0.12:  # a core or its enhancement missed outright
        logits[random.integers(1, 3) :] -= random.uniform(3, 12)
    stack = torch.cat([(80 + 20 * images).clamp(1, 255), logits.sigmoid() * 255]) * brain
    return np.concatenate([stack.round().byte().numpy(), [labels]])


def main(pack: Path, out: Path) -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    patients = {path.name: read_patient(path) for path in sorted(pack.glob("*.npz"))}
    # The patients that train_smart_click.py sets aside stay new to the apprentice too.
    apprentice = train_apprentice([patient for n, patient in enumerate(patients.values()) if n % 6], random)
    networks = [apprentice, unet.load(RESOURCES / "models" / "unet.safetensors", "cpu", torch.float32)]
    out.mkdir(parents=True, exist_ok=True)
    for name, patient in patients.items():
        np.savez(out / name, *(mistake(patient, networks, random) for _ in range(VARIANTS)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
