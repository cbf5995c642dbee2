"""Small made-up patients, defined in world coordinates so that tests need none of the product's conversions."""

from itertools import permutations, product

import nibabel as nib
import numpy as np
import pypdfium2

SEQUENCES = ("t1", "t1ce", "t2", "flair")
SHAPE = (48, 56, 40)
LESION_RAS = np.array([-9.5, 8.5, 5.5])  # on the patient's left, anterior and superior
AXIS_ORDERS = [
    np.column_stack([axes, signs]) for axes in permutations(range(3)) for signs in product((1, -1), repeat=3)
]


def centred_affine(shape=SHAPE, spacing=(1, 1, 1), turn=None):
    """LPS voxel order, with the world's origin in the middle."""
    affine = np.eye(4)
    affine[:3, :3] = (np.eye(3) if turn is None else turn) @ np.diag(np.multiply(spacing, (-1, -1, 1)))
    affine[:3, 3] = -affine[:3, :3] @ (np.array(shape) - 1) / 2
    return affine


def world_points(shape, affine):
    return nib.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))


def make_patient(shape=SHAPE, affine=None, seed=0):
    """Four images and a label map: a necrotic ball in an enhancing shell in oedema."""
    points = world_points(shape, centred_affine(shape) if affine is None else affine)
    brain = np.square(points / (22, 26, 18)).sum(-1) < 1
    distance = np.linalg.norm(points - LESION_RAS, axis=-1)
    labels = np.select([distance < 2.5, distance < 5, distance < 7], [1, 4, 2]).astype(np.uint8) * brain
    random = np.random.default_rng(seed)
    brightness = {"t1": (400, 250, 330, 0, 330), "t1ce": (400, 250, 350, 0, 1000)}
    images = {
        name: ((np.take(brightness.get(name, (400, 800, 700, 0, 600)), labels) + random.normal(0, 12, shape)) * brain)
        for name in SEQUENCES
    }
    return {name: image.astype(np.int16) for name, image in images.items()}, labels


def save(path, array, affine=None, order=None):
    image = nib.Nifti1Image(array, centred_affine(array.shape[:3]) if affine is None else affine)
    nib.save(image if order is None else image.as_reoriented(order), path)
    return path


def write_patient(folder, shape=SHAPE, affine=None, order=None, seed=0, stem="case"):
    folder.mkdir(parents=True, exist_ok=True)
    images, labels = make_patient(shape, affine, seed)
    for name, array in (images | {"seg": labels}).items():
        save(folder / f"{stem}_{name}.nii.gz", array, affine, order)
    return folder


def write_unalignable(folder):
    """A patient whose T2 is noise, 4 mm to the left of the other sequences."""
    t2 = write_patient(folder) / "case_t2.nii.gz"
    tissue = np.roll(read(t2) > 0, 4, axis=0)
    save(t2, (np.random.default_rng(0).integers(1, 900, SHAPE) * tissue).astype(np.int16))
    return folder


def read(path):
    return np.asarray(nib.load(path).dataobj)


def centre_in_world(path, label):
    image = nib.load(path)
    return nib.affines.apply_affine(image.affine, np.argwhere(np.asarray(image.dataobj) == label).mean(axis=0))


def dice_by_region(first, second):
    """Whole tumour, core and enhancing; a region that both lack scores 1."""
    pairs = [(np.isin(first, region), np.isin(second, region)) for region in ([1, 2, 4], [1, 4], [4])]
    return [2 * (a & b).sum() / (a.sum() + b.sum()) if a.any() or b.any() else 1.0 for a, b in pairs]


def pdf_pages(path):
    with pypdfium2.PdfDocument(path) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]
